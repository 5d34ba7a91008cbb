#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <thread>

#include "tpczip/scan_types.hpp"

// Decoupled look-back. A team reduces its tile, publishes that aggregate, and looks back: it combines the aggregates of
// the tiles before it until it meets a prefix. It then publishes its own prefix, and scans the tile.
namespace tpczip::detail {

enum TileStatus : std::uint32_t { kTileNone = 0, kTileAggregate, kTilePrefix };

template <class Value>
struct TileReport {
  std::uint32_t status;
  Value value;
};

/// A look-back under way: `carry` combines the tiles from `oldest` up to the one that looks.
template <class Value>
struct LookBack {
  Value carry;
  std::uint64_t oldest;
};

/// Call while waiting for another tile. With more threads than cores its owner may need this very core.
KOKKOS_INLINE_FUNCTION void letOthersRun() { KOKKOS_IF_ON_HOST((std::this_thread::yield();)) }

/// A value as the 32-bit words that atomics and shuffles move.
template <class Value>
struct WordsOf {
  static constexpr int kCount = static_cast<int>((sizeof(Value) + 3) / 4);

  std::uint32_t words[kCount] = {};

  WordsOf() = default;
  KOKKOS_FUNCTION explicit WordsOf(const Value& value) { memcpy(words, &value, sizeof(Value)); }

  [[nodiscard]] KOKKOS_FUNCTION Value value() const {
    Value result{};
    memcpy(static_cast<void*>(&result), words, sizeof(Value));
    return result;
  }
};

/// What the tiles of one scan tell each other.
///
/// A tile's status and value share one atomic word of 64 bits, so neither can be seen without the other, and no fence
/// is needed. A value of over 32 bits has several such words, each with the status. A tile publishes each status only
/// once, so words that agree in their status belong to one value.
template <class Value>
class ScanTiles {
 public:
  ScanTiles() = default;

  /// Lays the tiles out in `state`, and queues their reset. An empty scan has one empty tile, which gives the total.
  ScanTiles(const ExecSpace& exec, ScanState& state, std::uint64_t elements, int tileSize)
      : count_(elements == 0 ? 1 : (elements - 1) / tileSize + 1) {
    static_assert(alignof(Value) <= kLine);
    const std::size_t zeroed = kLine + (count_ * kWords * sizeof(std::uint64_t) + kLine - 1) / kLine * kLine;
    std::uint8_t* memory = state.storage.reserve(exec, "tpczip::scan::tiles", zeroed + sizeof(Value)).data();
    Kokkos::deep_copy(exec, DeviceView<std::uint8_t>(memory, zeroed), 0);
    counter_ = reinterpret_cast<std::uint64_t*>(memory);
    reports_ = reinterpret_cast<std::uint64_t*>(memory + kLine);
    total_ = reinterpret_cast<Value*>(memory + zeroed);
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t count() const { return count_; }
  [[nodiscard]] const Value* total() const { return total_; }

  /// As many teams as can run at once, each of which loops over tiles.
  [[nodiscard]] int teams(const ExecSpace& exec, int teamSize) const {
    return static_cast<int>(std::clamp<std::uint64_t>(exec.concurrency() / teamSize, 1, count_));
  }

  /// The next tile. Numbers come from a counter, not from the league rank, so every tile that a team waits for
  /// belongs to a team that is already running, however the teams are scheduled.
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t claim() const {
    return Kokkos::atomic_fetch_add(counter_, std::uint64_t{1});
  }

  KOKKOS_FUNCTION void publish(std::uint64_t tile, TileStatus status, const Value& value) const {
    const WordsOf<Value> parts(value);
    for (int at = 0; at < kWords; ++at)
      storeWord(reports_ + tile * kWords + at, std::uint64_t{status} << 32 | parts.words[at]);
    if (status == kTilePrefix && tile + 1 == count_) *total_ = value;
  }

  /// What the tile has published so far. Never waits.
  [[nodiscard]] KOKKOS_FUNCTION TileReport<Value> peek(std::uint64_t tile) const {
    WordsOf<Value> parts;
    std::uint32_t status = kTileNone;
    for (int at = 0; at < kWords; ++at) {
      const std::uint64_t word = loadWord(reports_ + tile * kWords + at);
      parts.words[at] = static_cast<std::uint32_t>(word);
      status = at == 0 || word >> 32 == status ? static_cast<std::uint32_t>(word >> 32) : std::uint32_t{kTileNone};
    }
    return {status, parts.value()};
  }

  /// One thread looks back as far as is possible without waiting. True if that is far enough.
  template <class Op>
  KOKKOS_FUNCTION bool advance(const Op& op, LookBack<Value>& lookBack) const {
    while (lookBack.oldest != 0) {
      const TileReport<Value> report = peek(lookBack.oldest - 1);
      if (report.status == kTileNone) return false;
      lookBack = {op(report.value, lookBack.carry), report.status == kTilePrefix ? 0 : lookBack.oldest - 1};
    }
    return true;
  }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr int kWords = WordsOf<Value>::kCount;

  // Kokkos 4 makes an atomic load or store of a compare-and-swap. With CUDA a volatile access is a relaxed atomic one.
#ifdef __CUDA_ARCH__
  KOKKOS_FUNCTION static std::uint64_t loadWord(const volatile std::uint64_t* word) { return *word; }
  KOKKOS_FUNCTION static void storeWord(volatile std::uint64_t* word, std::uint64_t value) { *word = value; }
#else
  KOKKOS_FUNCTION static std::uint64_t loadWord(std::uint64_t* word) { return Kokkos::atomic_load(word); }
  KOKKOS_FUNCTION static void storeWord(std::uint64_t* word, std::uint64_t value) { Kokkos::atomic_store(word, value); }
#endif

  std::uint64_t count_ = 0;
  std::uint64_t* counter_ = nullptr;
  std::uint64_t* reports_ = nullptr;
  Value* total_ = nullptr;
};

}  // namespace tpczip::detail
