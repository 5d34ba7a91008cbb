#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <thread>

#include "tpczip/scan_types.hpp"

namespace tpczip::detail {

// GPUs have native atomics from 32 bits on.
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

  [[nodiscard]] KOKKOS_FUNCTION bool done() const { return oldest == 0; }

  /// Takes in the report of the tile before `oldest`. False if that has published nothing yet.
  template <class Op>
  KOKKOS_FUNCTION bool take(const Op& op, const TileReport<Value>& report) {
    if (report.status == kTileNone) return false;
    carry = op(report.value, carry);
    oldest = report.status == kTilePrefix ? 0 : oldest - 1;
    return true;
  }
};

/// Call while waiting for another tile. With more threads than cores its owner may need this very core.
KOKKOS_INLINE_FUNCTION void letOthersRun() { KOKKOS_IF_ON_HOST((std::this_thread::yield();)) }

/// What the tiles of one scan tell each other.
///
/// Memory order: Kokkos' atomics are relaxed, and both GPUs and Arm reorder stores and loads to different addresses,
/// so a bare flag could be seen before its value. The writer therefore puts a release fence between value and flag,
/// and the reader an acquire fence between flag and value; both have the whole device as their scope. Aggregate and
/// prefix have separate slots, each written once, so a reader of the first cannot meet half of the second.
template <class Value>
class ScanTiles {
 public:
  ScanTiles() = default;

  /// Lays the tiles out in `state`, and queues their reset. An empty scan has one empty tile, which gives the total.
  ScanTiles(const ExecSpace& exec, ScanState& state, std::uint64_t elements, int tileSize)
      : count_(elements == 0 ? 1 : (elements - 1) / tileSize + 1) {
    static_assert(alignof(Value) <= kLine);
    const std::size_t zeroed = kLine + (count_ * sizeof(std::uint32_t) + kLine - 1) / kLine * kLine;
    std::uint8_t* memory =
        state.storage.reserve(exec, "tpczip::scan::tiles", zeroed + 2 * count_ * sizeof(Value)).data();
    Kokkos::deep_copy(exec, DeviceView<std::uint8_t>(memory, zeroed), 0);
    counter_ = reinterpret_cast<std::uint64_t*>(memory);
    status_ = reinterpret_cast<std::uint32_t*>(memory + kLine);
    aggregates_ = reinterpret_cast<Value*>(memory + zeroed);
    prefixes_ = aggregates_ + count_;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t count() const { return count_; }
  [[nodiscard]] const Value* total() const { return prefixes_ + count_ - 1; }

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
    slots(status)[tile] = value;
    Kokkos::store_fence();
    Kokkos::atomic_store(status_ + tile, std::uint32_t{status});
  }

  /// What the tile has published so far. Never waits.
  [[nodiscard]] KOKKOS_FUNCTION TileReport<Value> peek(std::uint64_t tile) const {
    const std::uint32_t status = Kokkos::atomic_load(status_ + tile);
    if (status == kTileNone) return {status, Value{}};
    Kokkos::load_fence();
    return {status, slots(status)[tile]};
  }

 private:
  static constexpr std::size_t kLine = 64;

  [[nodiscard]] KOKKOS_FUNCTION Value* slots(std::uint32_t status) const {
    return status == kTilePrefix ? prefixes_ : aggregates_;
  }

  std::uint64_t count_ = 0;
  std::uint64_t* counter_ = nullptr;
  std::uint32_t* status_ = nullptr;
  Value* aggregates_ = nullptr;
  Value* prefixes_ = nullptr;
};

}  // namespace tpczip::detail
