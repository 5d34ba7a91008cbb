#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "tpczip/descriptor.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail {

/// Takes the stretches of a file in any order, and writes them in the file's order to a pipe or the like. Those that
/// come early wait in memory, and beyond `mostHeldBytes` in a nameless temporary file. Errors do not name the stream.
class OrderedWriter {
 public:
  static constexpr std::uint64_t kMostHeldBytes = std::uint64_t{64} << 20;

  /// It does not own `descriptor`.
  explicit OrderedWriter(int descriptor, std::uint64_t mostHeldBytes = kMostHeldBytes)
      : descriptor_(descriptor), mostHeldBytes_(mostHeldBytes) {}

  /// Where the first stretch that is still missing starts.
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// Throws if the stretch overlaps with one that has been written.
  void put(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Writes the last block only if the file is whole and has this size and hash, and gives whether it does. So a reader
  /// who ignores that answer still gets no file of the full length.
  [[nodiscard]] bool finish(std::uint64_t size, std::uint64_t hash);

 private:
  struct Early {
    std::uint64_t size;
    std::vector<std::byte> bytes;  ///< Empty if they lie in the temporary file, at their own offset.
  };

  void hold(std::uint64_t offset, std::span<const std::byte> bytes);
  void release(const Early& early);
  void append(std::span<const std::byte> bytes);
  void flush();

  int descriptor_;
  std::uint64_t mostHeldBytes_;
  std::uint64_t position_ = 0;
  std::uint64_t heldBytes_ = 0;
  std::multimap<std::uint64_t, Early> early_;
  std::vector<std::byte> block_;
  Descriptor temporary_;
  Hasher hasher_;
};

}  // namespace tpczip::detail
