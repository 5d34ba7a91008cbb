#include "text.hpp"

namespace tpczip::config {

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string inQuotes(std::string_view text) {
  constexpr std::size_t kShown = 80;
  std::string shown = "\"";
  for (const char letter : text.substr(0, kShown)) {
    // A zero byte would end the message.
    shown += letter == '\0' ? std::string_view("\\u0000") : std::string_view(&letter, 1);
  }
  return shown + (text.size() > kShown ? "...\"" : "\"");
}

}  // namespace tpczip::config
