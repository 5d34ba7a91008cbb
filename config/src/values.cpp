#include "values.hpp"

#include <charconv>
#include <cmath>
#include <concepts>
#include <sstream>

#include "config/choices.hpp"
#include "config/keys.hpp"
#include "paths.hpp"
#include "run_table.hpp"
#include "text.hpp"

namespace tpczip::config {
namespace {

using Kind = Scalar::Kind;

/// What a conversion needs besides the text.
struct Rules {
  Bounds bounds;
  const Path& folder;
};

[[noreturn]] void failExpecting(const std::string& expected, const Scalar& found) {
  failJob("expected " + expected + ", found " +
          (found.kind == Kind::text ? inQuotes(found.text) : found.text.substr(0, 80)));
}

std::string wordOf(const Scalar& scalar) { return lowerCase(trimmed(scalar.text)); }

template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const char* begin = text.data();
  const auto [end, error] = std::from_chars(begin, begin + text.size(), number);
  if (error != std::errc{} || end != begin + text.size()) return std::nullopt;
  return number;
}

std::string describeBounds(Bounds bounds) {
  std::ostringstream text;
  text.precision(10);
  text << " from " << bounds.least;
  if (std::isfinite(bounds.most)) text << " to " << bounds.most;
  return text.str();
}

bool isWithin(double number, Bounds bounds) { return number >= bounds.least && number <= bounds.most; }

void convert(const Scalar& scalar, const Rules& /*rules*/, bool& target) {
  const std::string word = wordOf(scalar);
  target = word == "true" || word == "1";
  if (!target && word != "false" && word != "0") failExpecting("true or false", scalar);
}

void convert(const Scalar& scalar, const Rules& /*rules*/, Overwrite& target) {
  const std::string word = wordOf(scalar);
  target = word == "true" || word == "1" ? Overwrite::yes : Overwrite::no;
  if (word == "stale") target = Overwrite::stale;
  if (target == Overwrite::no && word != "false" && word != "0") failExpecting("one of false, true, \"stale\"", scalar);
}

template <std::floating_point Number>
void convert(const Scalar& scalar, const Rules& rules, Number& target) {
  const auto number = parseNumber<double>(scalar.text);
  if (!number || !isWithin(*number, rules.bounds)) failExpecting("a number" + describeBounds(rules.bounds), scalar);
  target = static_cast<Number>(*number);
}

template <std::integral Number>
void convert(const Scalar& scalar, const Rules& rules, Number& target) {
  auto number = parseNumber<std::uint64_t>(scalar.text);
  // 4.0 and 72e6 are whole numbers too, as far as a double holds them exactly.
  const auto real = parseNumber<double>(scalar.text);
  if (!number && real && isWithin(*real, {0, 0x1p53}) && *real == std::floor(*real)) {
    number = static_cast<std::uint64_t>(*real);
  }
  if (!number || !isWithin(static_cast<double>(*number), rules.bounds)) {
    failExpecting("a whole number" + describeBounds(rules.bounds), scalar);
  }
  target = static_cast<Number>(*number);
}

template <class Enum>
  requires std::is_enum_v<Enum>
void convert(const Scalar& scalar, const Rules& /*rules*/, Enum& target) {
  constexpr bool hasO2Numbers = std::is_same_v<Enum, SortOrder> || std::is_same_v<Enum, Rejection>;
  constexpr auto names = choicesOf(Enum{});
  std::string expected = "one of";
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool isNumber = hasO2Numbers && parseNumber<double>(scalar.text) == static_cast<double>(i);
    if (isNumber || wordOf(scalar) == lowerCase(names[i])) {
      target = static_cast<Enum>(i);
      return;
    }
    expected += (i == 0 ? " " : ", ") + inQuotes(names[i]);
  }
  failExpecting(expected, scalar);
}

void convert(const Scalar& scalar, const Rules& rules, Path& target) {
  if (scalar.kind != Kind::text) failExpecting("a path in quotes", scalar);
  target = resolvePath(scalar.text, rules.folder);
}

void convert(const Scalar& scalar, const Rules& /*rules*/, std::string& target) {
  if (scalar.kind != Kind::text || scalar.text.empty()) failExpecting("a name in quotes", scalar);
  target = scalar.text;
}

void convert(const Scalar& scalar, const Rules& /*rules*/, Shard& target) {
  const std::string_view text = scalar.text;
  const std::size_t slash = text.find('/');
  const auto index = parseNumber<std::uint32_t>(text.substr(0, slash));
  const auto count = parseNumber<std::uint32_t>(text.substr(slash + 1));
  if (!index || !count || *index >= *count) failExpecting("I/N with I from 0 to N - 1, such as \"0/4\"", scalar);
  target = {*index, *count};
}

/// "0,1,2" or "[0, 1, 2]", as a list is typed on a command line.
std::vector<Scalar> splitAtCommas(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<Scalar> items;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    items.push_back({Kind::text, std::string(trimmed(text.substr(start, end - start)))});
    start = end + 1;
  }
  return items;
}

template <class Type>
void store(const Value& value, const Rules& rules, Type& target) {
  if (value.isList) failJob("expected one value, found a list");
  convert(value.items.front(), rules, target);
}

template <class Item>
void store(const Value& value, const Rules& rules, std::vector<Item>& target) {
  const bool isTypedList = !std::is_same_v<Item, Path> && !value.isList && value.items.front().kind == Kind::text;
  const std::vector<Scalar> pieces = isTypedList ? splitAtCommas(value.items.front().text) : std::vector<Scalar>{};
  target.clear();
  for (const Scalar& item : isTypedList ? pieces : value.items) {
    Item converted{};
    convert(item, rules, converted);
    target.push_back(std::move(converted));
  }
}

/// The table's values come one by one, under keys of their own.
void store(const Value& /*value*/, const Rules& /*rules*/, std::vector<RunRow>& /*target*/) {
  failJob(R"(expected an object such as {"529397": {"solenoid_bz": -5.00668, "max_time_bin": 114049}})");
}

template <class Type>
void store(const Value& value, const Rules& rules, std::optional<Type>& target) {
  if (!value.isList && value.items.front().kind == Kind::null) {
    target.reset();
  } else {
    store(value, rules, target.emplace());
  }
}

/// Sets the keys whose defaults follow from other keys, unless the job gives them.
void applyImplications(Job& job) {
  if (!job.gives("compression.truncate"))
    job.compression.truncate = job.gives("compression.charge_bits") || job.gives("compression.width_bits");
  if (!job.gives("compression.rejection"))
    job.compression.rejection = job.gives("compression.reject_qpt_b5") ? Rejection::A : Rejection::none;
  const bool choosesByFile = job.task == Task::importO2 || job.task == Task::estimate || job.task == Task::skim;
  if (!job.gives("storage.encoding") || !job.storage.encoding)
    job.storage.encoding = choosesByFile ? std::nullopt : std::optional(Encoding::columns);
  job.compression.o2Variant = variantNamedBy(job.o2Variant).value_or(O2Variant::standard);
}

}  // namespace

void assign(const std::string& key, const Value& value, const Path& folder, Job& job) {
  checkKeyIsKnown(key);
  if (isSection(key) && key != kRunTable) failJob(key + ": expected an object of keys in { }");
  const std::optional<RunKey> inTable = runKeyOf(key);
  const auto storeIfNamed = [&](std::string_view name, auto& member, Bounds bounds) {
    if (name == (inTable ? inTable->column : key)) store(value, Rules{bounds, folder}, member);
  };
  naming(key, [&] {
    // Whether the task can write to standard output is known only when the job is whole.
    if (key == "output" && !value.isList && value.items.front().text == "-") return void(job.output = "-");
    inTable ? forEachCondition(rowFor(inTable->row, job).values, storeIfNamed) : forEachKey(job, storeIfNamed);
  });
  job.givenKeys.insert(inTable ? std::string(kRunTable) : key);
  applyImplications(job);
}

}  // namespace tpczip::config
