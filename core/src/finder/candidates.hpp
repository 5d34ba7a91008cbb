#pragma once

#include "finder/scratch.hpp"

namespace tpczip::detail::finder {

struct Window {
  U32 begin, end;
};

/// The free clusters of one row, in buckets of time. Times wrap round the buckets, whose number is a power of two.
struct Candidates {
  static constexpr U32 kBucketBits = 7;  ///< Two time bins.
  static constexpr U32 kMostInWindow = 64;
  static_assert(kMostInWindow + 16 <= kCandidateOverhang);

  /// What a follower would save by a candidate, and that one's rank among the free clusters. The larger is better.
  struct Choice {
    static constexpr I32 kLeastHitGain = -20;
    I32 word;

    KOKKOS_FORCEINLINE_FUNCTION static Choice of(I32 gain, U32 rank) {
      return {greater(gain - kLeastHitGain, 0) * I32{kMostPlaces} + static_cast<I32>(rank)};
    }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool isMade() const { return word >= I32{kMostPlaces}; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 gain() const { return (word >> 20) + kLeastHitGain; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rank() const { return static_cast<U32>(word) % kMostPlaces; }
  };

  Lanes<NumberedPoint> points;  ///< Their indices are their ranks.
  UnmanagedView<U32> bucketStarts;
  U32 buckets = 1;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 bucketOf(U32 time) const {
    return (time >> kBucketBits) & (buckets - 1);
  }

  /// Where a follower looks in this row, and what it expects.
  struct Search {
    Spread pads, times;
    Window window;  ///< At first its first and last bucket.

    template <class Visit, class A, class B>
    KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
      visit(a.pads.inverse, b.pads.inverse), visit(a.times.inverse, b.times.inverse), visit(a.pads.bits, b.pads.bits);
      visit(a.times.bits, b.times.bits), visit(a.window.begin, b.window.begin), visit(a.window.end, b.window.end);
    }
    static constexpr U32 kWords = 6;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Search searchOf(const Follower& follower, U32 rowIndex) const {
    constexpr I32 kTimeReach = 84;
    const I32 gap = static_cast<I32>(rowAt(follower.state.place) - rowIndex) - 1;
    const Spread times = Spread::of(follower.habits.timeError, follower.state, gap);
    const auto reach = static_cast<U32>(lesser((times.mean * kTimeReach) >> 4, 512));
    const U32 time = follower.state.time >> 8;
    return {Spread::of(follower.habits.padError, follower.state, gap),
            times,
            {bucketOf(time - reach), bucketOf(time + reach)}};
  }

  /// The candidates from a first to a last bucket. None where they are too many to tell apart.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window within(Window ofBuckets) const {
    const U32 begin = bucketStarts(ofBuckets.begin);
    const U32 end = bucketStarts(ofBuckets.end + 1) + (ofBuckets.end < ofBuckets.begin ? bucketStarts(buckets) : 0);
    return {begin, end - begin > kMostInWindow ? begin : end};
  }

  /// `padCost` is that of the row, to which the follower has been moved.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Choice weigh(std::size_t candidate, const Follower& follower,
                                                         const Search& search, helix::Row row, I32 padCost) const {
    const NumberedPoint point = points[candidate];
    const Residuals residuals = Residuals::of(point.hit, follower.state, row);
    const I32 gain = padCost + point.rarity() + follower.habits.likenessOf(point) -
                     search.pads.costOf(residuals.pad, point.hit) - search.times.costOf(residuals.time, point.hit);
    return Choice::of(gain, point.index % kMostPlaces);
  }
};

/// For each cell of time, a running mean over the rows of the clusters that no chain took. Times wrap round the cells.
struct Crowds {
  static constexpr U32 kCellBits = 11;
  static constexpr U32 kPerCluster = 64;
  static constexpr U32 kRate = 4;

  UnmanagedView<U32> cells;  ///< A power of two.
  U32 weight = 0;            ///< What a cell would hold with one cluster in each row.

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32& at(U32 time) const {
    return cells((time >> kCellBits) & (lengthOf(cells) - 1));
  }

  /// log2 of the mean step in time between unattached clusters, where a cell holds `crowd`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 rarityOf(U32 crowd) const {
    constexpr I32 kLeastCrowd = 8;
    constexpr I32 kRarityOffset = 180;
    const I32 rows = bitsOf(static_cast<I32>(greater(weight, kPerCluster) / 2));
    return clamped(kRarityOffset + rows - bitsOf(static_cast<I32>(lesser(crowd / 2, 65000U)) + kLeastCrowd), 0, 255);
  }
};

}  // namespace tpczip::detail::finder
