#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tpczip::detail::ctf {

using Words = std::vector<std::uint32_t>;

inline constexpr std::size_t kColumnBlocks = 23;
inline constexpr std::size_t kBlocksWithTriggers = 26;

enum class Mode : std::uint32_t { entropy, rootCompressed, raw, empty, packed };

/// How a block is stored. Archives hold it as it lies in memory, so its layout is frozen.
struct BlockRecord {
  std::uint32_t ansVersion = 0;  ///< The major one: 0 for 0.1, and 1 for 1.0.
  Mode mode = Mode::empty;
  std::uint32_t count = 0;
  std::uint32_t literalCount = 0;
  std::uint32_t valueBytes = 0;
  std::uint32_t states = 0;
  std::uint32_t bits = 0;  ///< Of the frequencies' sum, or of a packed value.
  std::int32_t min = 0;
  std::int32_t max = 0;
  std::int32_t literalOffset = 0;
  std::uint32_t literalBits = 0;
  std::uint32_t dictionaryWords = 0;
  std::uint32_t dataWords = 0;
  std::uint32_t literalWords = 0;
  /// At the start of the data, where an old encoder left one that means nothing. In a frame that a newer O2 has copied,
  /// only decoding shows it.
  std::uint32_t idleWords = 0;

  [[nodiscard]] std::uint64_t words() const { return std::uint64_t{dictionaryWords} + dataWords + literalWords; }
  [[nodiscard]] bool needsDictionary() const { return mode == Mode::entropy && count != 0 && dictionaryWords == 0; }
  [[nodiscard]] std::uint64_t lowestState() const { return std::uint64_t{1} << (ansVersion == 0 ? 31 : 20); }
};
static_assert(sizeof(BlockRecord) == 15 * sizeof(std::uint32_t));

/// Throws unless the fields are in range, and the parts are long enough for what they must hold.
void checkRecord(const BlockRecord& record);

/// The column that block `index` is named after.
std::string blockName(std::size_t index);
/// Such as "block 6 (timeResA)".
std::string blockPlace(std::size_t index);

/// Values of one width that lie end to end, lowest bit first, as differences from an offset.
struct BitFields {
  std::uint32_t bits;
  std::uint32_t offset;

  /// Those of a raw or packed block, and the literals of an entropy-coded one.
  static BitFields ofData(const BlockRecord& record) {
    return record.mode == Mode::packed ? BitFields{record.bits, static_cast<std::uint32_t>(record.min)}
                                       : BitFields{8 * record.valueBytes, 0};
  }
  static BitFields ofLiterals(const BlockRecord& record) {
    return record.ansVersion == 0 ? BitFields{8 * record.valueBytes, 0}
                                  : BitFields{record.literalBits, static_cast<std::uint32_t>(record.literalOffset)};
  }

  [[nodiscard]] std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }

  /// As many as O2 gives them.
  [[nodiscard]] std::uint32_t wordsFor(std::uint64_t count) const {
    return count * bits == 0 ? 0 : static_cast<std::uint32_t>(count * bits / 32 + 1);
  }

  [[nodiscard]] std::uint32_t get(std::span<const std::uint32_t> words, std::uint64_t index) const {
    if (bits == 0) return offset;
    const std::uint64_t first = index * bits;
    const std::uint64_t pair = words[first / 32] | std::uint64_t{words[(first + bits - 1) / 32]} << 32;
    return offset + static_cast<std::uint32_t>(pair >> (first % 32) & mask());
  }

  /// Into bits that are 0.
  void put(std::span<std::uint32_t> words, std::uint64_t index, std::uint32_t value) const {
    if (bits == 0) return;
    const std::uint64_t first = index * bits;
    const std::uint64_t pair = ((value - offset) & mask()) << (first % 32);
    words[first / 32] |= static_cast<std::uint32_t>(pair);
    words[(first + bits - 1) / 32] |= static_cast<std::uint32_t>(pair >> 32);
  }
};

}  // namespace tpczip::detail::ctf
