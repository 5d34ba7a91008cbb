#pragma once

#include <cstdint>
#include <string>

#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail::reference {

inline constexpr std::uint32_t kFirstBadTime = 1U << 24;

inline void checkBelow(const char* column, std::uint64_t index, std::uint64_t value, std::uint64_t limit) {
  if (value < limit) return;
  failData(std::string(column) + ": entry " + std::to_string(index) + " has " + std::to_string(value) +
           ", which is not below " + std::to_string(limit));
}

template <class View>
void checkAllBelow(const char* column, const View& values, std::uint64_t limit) {
  for (std::size_t i = 0; i < values.size(); ++i) checkBelow(column, i, values(i), limit);
}

inline void checkSum(const char* column, std::uint64_t sum, std::uint64_t expected) {
  if (sum == expected) return;
  failData(std::string(column) + ": adds up to " + std::to_string(sum) + ", expected " + std::to_string(expected));
}

}  // namespace tpczip::detail::reference
