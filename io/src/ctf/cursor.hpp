#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>

#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {

/// Reads ROOT's big-endian numbers and its strings, and throws at the end of its bytes.
class Cursor {
 public:
  explicit Cursor(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t left() const { return bytes_.size(); }

  std::span<const std::uint8_t> take(std::uint64_t count) {
    if (count > bytes_.size()) failFile("is damaged: a field reaches beyond the end of its record");
    const auto taken = bytes_.first(count);
    bytes_ = bytes_.subspan(count);
    return taken;
  }

  std::span<const std::uint8_t> rest() { return take(left()); }

  template <class T>
  T number() {
    std::array<std::uint8_t, sizeof(T)> reversed{};
    std::ranges::reverse_copy(take(sizeof(T)).template first<sizeof(T)>(), reversed.begin());
    return std::bit_cast<T>(reversed);
  }

  std::uint64_t seek(bool isWide) { return isWide ? number<std::uint64_t>() : number<std::uint32_t>(); }

  std::string text() {
    const std::uint32_t length = number<std::uint8_t>();
    const auto letters = take(length == 255 ? number<std::uint32_t>() : length);
    return {letters.begin(), letters.end()};
  }

  /// The bytes of an object that starts with its length: first its version, then its fields.
  Cursor object() {
    const auto length = number<std::uint32_t>();
    if ((length & kHasLength) == 0) failFile("is damaged: an object lacks its length");
    return Cursor(take(length - kHasLength));
  }

  static constexpr std::uint32_t kHasLength = 0x40000000;

 private:
  std::span<const std::uint8_t> bytes_;
};

/// Between the file's order of bytes and the host's.
void swapBytes(std::span<std::uint32_t> words);

}  // namespace tpczip::detail::ctf
