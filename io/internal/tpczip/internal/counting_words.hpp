#pragma once

#include <cstdint>
#include <string>

namespace tpczip::detail {

inline std::string withCommas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

/// "1 frame", "2 frames".
inline std::string counted(std::uint64_t number, const std::string& noun) {
  return withCommas(number) + " " + noun + (number == 1 ? "" : "s");
}

}  // namespace tpczip::detail
