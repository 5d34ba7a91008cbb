#include "tpczip/internal/printable.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tpczip::detail {
namespace {

bool isHarmless(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool isControl = code < 0x20 || within(0x7F, 0x9F);
  const bool movesText = within(0x2028, 0x202E) || within(0x2066, 0x2069);
  return !isControl && !movesText && !within(0xD800, 0xDFFF) && code <= 0x10FFFF;
}

/// The bytes of the first character if it is valid and harmless, or else 0.
std::size_t harmlessPrefix(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length == 0) return isHarmless(first) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 3> kLeastOfLength{0x80, 0x800, 0x10000};
  return code >= kLeastOfLength[length - 2] && isHarmless(code) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = harmlessPrefix(text);
    const auto code = static_cast<unsigned char>(text[0]);
    safe += length != 0 ? std::string(text.substr(0, length))
                        : std::string{'\\', 'x', kDigits[code >> 4], kDigits[code & 15]};
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

}  // namespace tpczip::detail
