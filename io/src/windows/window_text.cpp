#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "tpczip/internal/counting_words.hpp"
#include "windows/window_forms.hpp"

namespace tpczip::detail {
namespace {

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool partsFields(char letter) {
  return letter == ' ' || letter == '\t' || letter == ',' || letter == ';' || letter == '"';
}

void splitIntoFields(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  for (const auto* next = line.begin(); next != line.end();) {
    const auto* const start = std::find_if_not(next, line.end(), partsFields);
    next = std::find_if(start, line.end(), partsFields);
    if (start != next) fields.emplace_back(start, next);
  }
}

/// NumPy and spreadsheets write whole numbers with a point or an exponent.
std::uint64_t crossingOf(std::string_view field) {
  constexpr double kLargestExact = 0x1p53;
  const auto fail = [&](const char* cause) { failFile("\"" + printable(field.substr(0, 60)) + "\" " + cause); };
  const auto parses = [&](auto& number) {
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
    return error == std::errc{} && end == field.data() + field.size();
  };
  if (std::uint64_t whole = 0; parses(whole)) return whole;
  double real = 0;
  if (!isDigit(field.front()) || !parses(real) || real > kLargestExact || real != std::floor(real))
    fail("is not a bunch crossing, which is a whole number from 0");
  const auto whole = static_cast<std::uint64_t>(real);
  if (std::ranges::count_if(field.substr(0, field.find_first_of("eE")), isDigit) < std::ssize(std::to_string(whole)))
    fail("has too few digits, so it may have been rounded; save the bunch crossings as whole numbers");
  return whole;
}

bool looksLikeNumber(std::string_view field) {
  const std::size_t first = field.find_first_not_of("+-.");
  return first != std::string_view::npos &&
         (isDigit(field[first]) || field.substr(first) == "nan" || field.substr(first) == "inf");
}

/// pandas and R write the rows' index as a first column without a name.
bool startsWithoutName(std::string_view line) {
  if (line.starts_with("\"\"")) line.remove_prefix(2);
  return line.starts_with(',') || line.starts_with(';') || line.starts_with('\t');
}

bool isHeader(std::string_view line, const std::vector<std::string_view>& fields) {
  const bool hasPandasNames = startsWithoutName(line) && fields.size() == 2 && fields[0] == "0" && fields[1] == "1";
  return hasPandasNames || std::ranges::none_of(fields, looksLikeNumber);
}

/// Such windows would reach from the start of time, and keep nearly everything.
void checkFirstIsNoIndex(const std::vector<Window>& windows) {
  const auto breaksCount = [](const Window& window, const Window& next) { return next.first != window.first + 1; };
  if (windows.size() > 1 && windows.front().first <= 1 && windows.front().last > windows.back().first &&
      std::ranges::adjacent_find(windows, breaksCount) == windows.end())
    failFile("its first column counts the lines, but a window is its first and its last bunch crossing");
}

}  // namespace

std::vector<Window> windowsOfText(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    failFile("is neither a ROOT file nor text in UTF-8, so it is no list of windows");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Window> windows;
  std::vector<std::string_view> fields;
  std::string_view header;
  std::size_t indexFields = 0;
  for (std::uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view whole(text.begin(),
                                 std::ranges::find_if(text, [](char each) { return each == '\n' || each == '\r'; }));
    text.remove_prefix(whole.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    splitIntoFields(whole.substr(0, whole.find('#')), fields);
    if (fields.empty()) continue;
    if (windows.empty() && isHeader(whole, fields)) {
      header = whole;
      indexFields = startsWithoutName(whole) ? 1 : 0;
    }
    // Files that were joined repeat it.
    if (whole == header) continue;
    try {
      if (fields.size() != indexFields + 2) {
        failFile("has " + counted(fields.size(), "field") + ", expected " + std::to_string(indexFields + 2) +
                 ": a window is its first and its last bunch crossing");
      }
      const std::uint64_t first = crossingOf(fields[indexFields]);
      windows.push_back(checkedWindow(first, crossingOf(fields.back())));
    } catch (const Error& error) {
      throw error.within("line " + std::to_string(number));
    }
  }
  checkFirstIsNoIndex(windows);
  return windows;
}

}  // namespace tpczip::detail
