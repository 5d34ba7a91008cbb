#pragma once

#include <algorithm>
#include <array>

#include "ctf/symbol_table.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {

/// Where a block's values lie: in one column, or in two that are combined.
class BlockValues {
 public:
  /// Those of block `index`. The second block of a combined pair has none.
  BlockValues(const HostCompressedFrame& frame, std::size_t index, bool combined);
  explicit BlockValues(Words& values) : high_{values.data(), sizeof(std::uint32_t)} {}
  /// What is stored, which must be in order, goes only into the hash.
  explicit BlockValues(Hasher& hasher) : hasher_(&hasher) {}

  /// Of the type that O2 gives the block.
  [[nodiscard]] std::uint32_t valueBytes() const { return high_.valueBytes * (lowBits_ != 0 ? 2 : 1); }

  void store(std::size_t first, std::span<const std::uint32_t> values) const;
  void load(std::size_t first, std::span<std::uint32_t> values) const;

 private:
  struct Column {
    void* values = nullptr;
    std::uint32_t valueBytes = 0;
  };

  Column high_;
  Column low_;
  std::uint32_t lowBits_ = 0;
  Hasher* hasher_ = nullptr;
};

/// The number of values that block `index` has in a frame with this header. That of the rows may be less.
std::uint64_t valuesInBlock(const FrameHeader& header, std::size_t index, bool combined);

/// Whether the second column of each pair fits in its bits.
bool canBeCombined(const HostCompressedFrame& frame);

/// The values that are coded at once. It is a multiple of every number of states.
inline constexpr std::size_t kStripValues = 4096;

/// Calls visit(first, strip) for each strip of the first `count` values.
template <class Visit>
void loadStrips(std::size_t count, const BlockValues& values, const Visit& visit) {
  std::array<std::uint32_t, kStripValues> room{};
  for (std::size_t first = 0; first < count; first += kStripValues) {
    const std::span strip(room.data(), std::min(kStripValues, count - first));
    values.load(first, strip);
    visit(first, std::span<const std::uint32_t>(strip));
  }
}

// Both take a checked record, its table, and a payload of its length in the host's order of bytes.

/// Gives the number of idle words that it finds. Throws unless the states and the parts end as they must.
std::uint32_t decodeBlock(const BlockRecord& record, std::span<const std::uint32_t> payload, const SymbolTable& table,
                          const BlockValues& values);

/// Fills a payload that has its dictionary and its idle word, and zeros behind them. Values that O2's encoder did not
/// store in this way give other words, and no error.
void encodeBlock(const BlockRecord& record, std::span<std::uint32_t> payload, const SymbolTable& table,
                 const BlockValues& values);

/// For a new block, whose payload has only its dictionary so far. Adds the data and the literals, and puts their
/// lengths into the record.
void appendRans(BlockRecord& record, Words& payload, const SymbolTable& table, const BlockValues& values);

}  // namespace tpczip::detail::ctf
