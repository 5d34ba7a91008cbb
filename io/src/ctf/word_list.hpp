#pragma once

#include <cstring>
#include <type_traits>

#include "ctf/block.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {

// Structures of whole 32-bit words, laid end to end as they lie in memory.

template <class T>
concept MadeOfWords = std::has_unique_object_representations_v<T> && sizeof(T) % sizeof(std::uint32_t) == 0;

template <MadeOfWords T>
void append(Words& words, const T& value) {
  words.resize(words.size() + sizeof value / sizeof(std::uint32_t));
  std::memcpy(words.data() + words.size() - sizeof value / sizeof(std::uint32_t), &value, sizeof value);
}

class WordReader {
 public:
  explicit WordReader(std::span<const std::uint32_t> words) : words_(words) {}

  [[nodiscard]] bool isOver() const { return words_.empty(); }

  std::span<const std::uint32_t> take(std::uint64_t count) {
    if (count > words_.size()) failFile("is damaged: it is cut short");
    const auto taken = words_.first(count);
    words_ = words_.subspan(count);
    return taken;
  }

  template <MadeOfWords T>
  T next() {
    T value{};
    constexpr std::size_t kBytes = sizeof value;
    std::memcpy(static_cast<void*>(&value), take(kBytes / 4).data(), kBytes);
    return value;
  }

 private:
  std::span<const std::uint32_t> words_;
};

}  // namespace tpczip::detail::ctf
