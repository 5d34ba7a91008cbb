#include "json_keys.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "text.hpp"
#include "values.hpp"

namespace tpczip::config {
namespace {

/// Assigns each key as the parser reaches it. A parsed tree would have lost both the lines and any repeated key.
class KeyAssigner : public nlohmann::json::json_sax_t {
 public:
  KeyAssigner(std::string key, const std::string& text, const Path& folder, Job& job)
      : text_(text), stream_(text), folder_(folder), job_(job), key_(std::move(key)) {}

  void run() { nlohmann::json::sax_parse(stream_, this); }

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

  const std::string& text_;
  std::istringstream stream_;
  const Path& folder_;
  Job& job_;
  std::string key_;
  Value value_;
  std::vector<std::string> prefixes_;
  std::map<std::string, std::size_t> lineOfKey_;
};

}  // namespace

bool isJson(const std::string& text) { return nlohmann::json::accept(text); }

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
