#include "json_keys.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "text.hpp"
#include "values.hpp"

namespace tpczip::config {
namespace {

constexpr bool kIgnoresComments = true;

/// A text in quotes, a comment, a word, a no-break space or one character.
std::string_view firstToken(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  if (text.starts_with("\xC2\xA0")) return text.substr(0, 2);
  std::size_t last = 0;
  if (text.starts_with('"')) {
    for (last = 1; last < text.size() && text[last] != '"';) last += text[last] == '\\' ? 2 : 1;
  } else {
    const auto isLetter = [&](std::size_t at) { return std::isalpha(static_cast<unsigned char>(text[at])) != 0; };
    while (last + 1 < text.size() && isLetter(last) && isLetter(last + 1)) ++last;
  }
  return text.substr(0, last + 1);
}

/// Mends in place what people type and the parser does not take: # comments, no-break spaces, trailing commas and True.
std::string mended(std::string text) {
  std::size_t lastComma = std::string::npos;
  for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
    const std::string token = lowerCase(firstToken(std::string_view(text).substr(at)));
    size = token.size();
    if (token.starts_with('#') || token == "\xC2\xA0") {
      text.replace(at, size, size, ' ');
    } else if (!token.starts_with('/') && !trimmed(token).empty()) {
      if (token == "true" || token == "false" || token == "null") text.replace(at, size, token);
      if ((token == "]" || token == "}") && lastComma != std::string::npos) text[lastComma] = ' ';
      lastComma = token == "," ? at : std::string::npos;
    }
  }
  return text;
}

/// Assigns each key as the parser reaches it. A parsed tree would have lost both the lines and any repeated key.
class KeyAssigner : public nlohmann::json::json_sax_t {
 public:
  KeyAssigner(std::string key, const std::string& text, const Path& folder, Job& job)
      : text_(mended(text)), stream_(text_), folder_(folder), job_(job), key_(std::move(key)) {}

  void run() { nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, true, kIgnoresComments); }

  /// The line of the last token read. The parser looks one character past a number.
  [[nodiscard]] std::size_t line() const {
    const auto read = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    const std::string_view before = std::string_view(text_).substr(0, read);
    return std::ranges::count(before.substr(0, before.find_last_not_of(" \t\n") + 1), '\n') + 1;
  }

  bool null() override { return take({Scalar::Kind::null, "null"}); }
  bool boolean(bool value) override { return take({Scalar::Kind::boolean, value ? "true" : "false"}); }
  bool number_integer(number_integer_t value) override { return take({Scalar::Kind::number, std::to_string(value)}); }
  bool number_unsigned(number_unsigned_t value) override { return take({Scalar::Kind::number, std::to_string(value)}); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return take({Scalar::Kind::number, text});
  }
  bool string(string_t& text) override { return take({Scalar::Kind::text, std::move(text)}); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    if (value_.isList || !(key_.empty() || isSection(key_))) failJob(key_ + ": expected a value, found an object");
    prefixes_.push_back(key_.empty() ? key_ : key_ + ".");
    return true;
  }

  bool key(string_t& name) override {
    key_ = prefixes_.back() + name;
    if (key_ != kSchemaKey) checkKeyIsKnown(key_);
    const auto [first, isNew] = lineOfKey_.emplace(key_, line());
    if (!isNew)
      failJob("the key " + inQuotes(key_) + " is repeated; it was first given on line " +
              std::to_string(first->second));
    return true;
  }

  bool end_object() override {
    prefixes_.pop_back();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    requireKey();
    if (value_.isList) failJob(key_ + ": expected a value, found a list within a list");
    value_.isList = true;
    return true;
  }

  bool end_array() override { return finishValue(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's text starts with its own error number and position, and ends with all of the last token.
    std::string cause = error.what();
    if (cause.find("ill-formed UTF-8") != std::string::npos) failJob("is not UTF-8; save the file as UTF-8");
    if (cause.find("invalid literal") != std::string::npos)
      failJob("not valid JSON: expected a number, true, false, null, or text in straight double quotes (\")");
    const std::size_t dash = cause.find(" - ");
    cause.erase(0, dash != std::string::npos ? dash + 3 : cause.find("] ") + 2);
    failJob("not valid JSON: " + cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 120)));
  }

 private:
  /// Editors find the JSON Schema under this key.
  static constexpr std::string_view kSchemaKey = "$schema";

  void requireKey() const {
    if (key_.empty()) failJob("a job is an object of keys in { }");
  }

  bool take(Scalar scalar) {
    requireKey();
    value_.items.push_back(std::move(scalar));
    return value_.isList || finishValue();
  }

  bool finishValue() {
    if (key_ != kSchemaKey) assign(key_, value_, folder_, job_);
    value_ = {};
    return true;
  }

  std::string text_;
  std::istringstream stream_;
  const Path& folder_;
  Job& job_;
  std::string key_;
  Value value_;
  std::vector<std::string> prefixes_;
  std::map<std::string, std::size_t> lineOfKey_;
};

}  // namespace

bool isJson(const std::string& text) { return nlohmann::json::accept(mended(text), kIgnoresComments); }

void assignJson(const std::string& key, const std::string& text, const Path& folder, Job& job) {
  KeyAssigner assigner(key, text, folder, job);
  try {
    assigner.run();
  } catch (const Error& error) {
    if (!key.empty()) throw;
    throw error.within("line " + std::to_string(assigner.line()));
  }
}

}  // namespace tpczip::config
