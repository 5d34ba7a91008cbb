#include "strict_json.hpp"

#include <algorithm>
#include <string_view>

#include "text.hpp"

namespace tpczip::config {
namespace {

constexpr int kMaxDepth = 32;
constexpr std::size_t kNowhere = std::string::npos;

class JsonTidier {
 public:
  explicit JsonTidier(std::string& text) : text_(text) {}

  void run() {
    while (at_ < text_.size()) {
      if (!skipBlank()) takeToken();
    }
  }

 private:
  [[nodiscard]] bool sees(std::string_view start) const {
    return std::string_view(text_).substr(at_).starts_with(start);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const auto line = std::ranges::count(std::string_view(text_).substr(0, at_), '\n') + 1;
    failJob("line " + std::to_string(line) + ": " + cause);
  }

  void blankUpTo(std::size_t end) {
    for (; at_ < std::min(end, text_.size()); ++at_) {
      if (text_[at_] != '\n') text_[at_] = ' ';
    }
  }

  bool skipBlank() {
    if (sees(" ") || sees("\n") || sees("\t")) {
      ++at_;
    } else if (sees("\xC2\xA0")) {
      blankUpTo(at_ + 2);
    } else if (sees("//") || sees("#")) {
      blankUpTo(text_.find('\n', at_));
    } else if (sees("/*")) {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == kNowhere) fail("this comment has no end");
      blankUpTo(end + 2);
    } else {
      return false;
    }
    return true;
  }

  void skipString() {
    for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_) {
      if (text_[at_] == '\\') ++at_;
    }
  }

  void takeToken() {
    const char letter = text_[at_];
    if (letter == '"') {
      skipString();
    } else if (letter == '{' || letter == '[') {
      if (++depth_ > kMaxDepth) fail("is nested over the limit of " + std::to_string(kMaxDepth) + " levels deep");
    } else if (letter == '}' || letter == ']') {
      --depth_;
      if (pendingComma_ != kNowhere) text_[pendingComma_] = ' ';
    } else if (letter == '\'' || sees("\xE2\x80\x9C") || sees("\xE2\x80\x9D")) {
      fail("keys and text need straight double quotes (\")");
    } else if (letter == '\0') {
      fail("holds a zero byte, so it is not text");  // The parser would take it for the end.
    } else {
      text_[at_] = lowerCase({&letter, 1})[0];
    }
    pendingComma_ = letter == ',' ? at_ : kNowhere;
    ++at_;
  }

  std::string& text_;
  std::size_t at_ = 0;
  std::size_t pendingComma_ = kNowhere;
  int depth_ = 0;
};

}  // namespace

std::string toStrictJson(std::string text) {
  JsonTidier(text).run();
  return text;
}

}  // namespace tpczip::config
