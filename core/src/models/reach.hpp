#pragma once

#include "execution/vectors.hpp"
#include "models/track_model.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip::detail::model {

/// The sectors and the times of some hits, and a sum over their positions. No result depends on the hits' order.
struct Reach {
  U32 lowSectors;
  U32 highSectors;
  U32 sum;
  U32 beforeEnd;
  U32 latest;

  /// With a `mask` of 0 it is that of no hit.
  KOKKOS_FORCEINLINE_FUNCTION static Reach of(Hit hit, U32 mask = ~U32{0}) {
    const U32 sector = sectorAt(hit.place());
    const U32 bit = U32{1} << sector % kLowSectors & mask;
    const U32 highBit = bit & (0 - sector / kLowSectors);
    return {bit - highBit, highBit, mixBits(hit.time() + (hit.pad() << 16), 0x85EBCA6B) & mask,
            (kTimeMask - hit.time()) & mask, hit.time() & mask};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Reach with(const Reach& other) const {
    return {lowSectors | other.lowSectors, highSectors | other.highSectors, sum + other.sum,
            greater(beforeEnd, other.beforeEnd), greater(latest, other.latest)};
  }

  /// To the entry of the block in which `track` starts.
  KOKKOS_FUNCTION void addTo(const ReachTable& table, U32 track) const {
    if (table.words.size() == 0) return;
    const auto entry = slice(table.words, table.trackStarts(track) / kReachBlockClusters * kReachWords, kReachWords);
    Kokkos::atomic_or(&entry(U32{lowSectorsWord}), lowSectors);
    Kokkos::atomic_or(&entry(U32{highSectorsAndSumWord}), highSectors);
    Kokkos::atomic_add(&entry(U32{highSectorsAndSumWord}), sum << kHighSectors);
    Kokkos::atomic_max(&entry(U32{beforeEndWord}), beforeEnd);
    Kokkos::atomic_max(&entry(U32{latestWord}), latest);
  }
};

/// For the `host` shape. It gathers the tracks of a block in vector lanes, which it joins only once for all.
class ReachLanes {
 public:
  /// Reads up to a whole vector beyond the track's end.
  KOKKOS_FORCEINLINE_FUNCTION void add(const ReachTable& table, const Track& track, const U32* times, const U32* pads) {
    if (table.words.size() == 0) return;
    if (track_ != kNoIndex &&
        table.trackStarts(track.index) / kReachBlockClusters != table.trackStarts(track_) / kReachBlockClusters)
      flush(table);
    track_ = track.index;
    for (std::size_t first = 0; first < track.length; first += kLanes) {
      const auto left = static_cast<I32>(track.length - first);
      forExactly<kLanes>(0, [&](std::size_t lane) {
        const U32 mask = 0 - U32{static_cast<I32>(lane) < left};
        set(lane, at(lane).with(Reach::of({times[first + lane], pads[first + lane]}, mask)));
      });
    }
  }

  KOKKOS_FUNCTION void flush(const ReachTable& table) {
    if (track_ == kNoIndex) return;
    Reach all{};
    for (std::size_t lane = 0; lane < kLanes; ++lane) all = all.with(at(lane));
    all.addTo(table, track_);
    *this = {};
  }

 private:
  static constexpr std::size_t kLanes = 16;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Reach at(std::size_t lane) const {
    return {lowSectors_[lane], highSectors_[lane], sum_[lane], beforeEnd_[lane], latest_[lane]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::size_t lane, const Reach& reach) {
    lowSectors_[lane] = reach.lowSectors;
    highSectors_[lane] = reach.highSectors;
    sum_[lane] = reach.sum;
    beforeEnd_[lane] = reach.beforeEnd;
    latest_[lane] = reach.latest;
  }

  alignas(64) U32 lowSectors_[kLanes] = {};
  U32 highSectors_[kLanes] = {};
  U32 sum_[kLanes] = {};
  U32 beforeEnd_[kLanes] = {};
  U32 latest_[kLanes] = {};
  U32 track_ = kNoIndex;  ///< One of those in the lanes.
};

}  // namespace tpczip::detail::model
