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

  /// Stops on the word's last character. Numbers are left to the parser.
  void takeWord() {
    const std::size_t end = std::min(text_.find_first_of(" \t\n,:{}[]\"/#\xC2", at_ + 1), text_.size());
    const std::string typed = text_.substr(at_, end - at_);
    const std::string word = lowerCase(typed);
    if (word.find_first_not_of("0123456789+-.e") != kNowhere && word != "true" && word != "false" && word != "null") {
      fail("not valid JSON: " + inQuotes(typed) + " is not a number, true, false or null; text needs double quotes");
    }
    text_.replace(at_, word.size(), word);
    at_ = end - 1;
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
    } else if (std::string_view(",:").find(letter) == kNowhere) {
      takeWord();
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
