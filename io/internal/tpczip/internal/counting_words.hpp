#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

inline std::string joined(const std::vector<std::string>& texts, const char* separator = ", ") {
  std::string all;
  for (const std::string& text : texts) all.append(&text == texts.data() ? "" : separator).append(text);
  return all;
}

}  // namespace tpczip::detail
