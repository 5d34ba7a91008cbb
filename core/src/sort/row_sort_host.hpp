#pragma once

#include "cluster/records_soa.hpp"
#include "sort/order.hpp"
#include "sort/row_sort.hpp"

namespace tpczip::detail {

/// The `host` row sort. A counting sort leaves each cluster within a few places of its own; counting the neighbours
/// that are on its wrong side then gives the place itself, in vector lanes and with no branch to mispredict.
class BucketSorter {
 public:
  /// Works in seven arrays.
  KOKKOS_FUNCTION BucketSorter(U32* memory, std::size_t stride)
      : keys_(memory),
        places_(memory + stride),
        nearKeys_(memory + 2 * stride + 8),
        nearIndices_(memory + 3 * stride),
        order_(memory + 4 * stride),
        starts_(memory + 5 * stride) {}

  /// Sorts `from` into `to`, where it may write up to three records more. It needs no memory but the cache's, so
  /// meanwhile it calls fetchAhead(index) for every 16th index, to fetch what the caller needs next.
  template <class FetchAhead>
  KOKKOS_FORCEINLINE_FUNCTION void sort(const Record* from, U32 count, SortOrder order, const RecordsSoA& to,
                                        const FetchAhead& fetchAhead) const {
    if (count == 0) return;
    const Less less{{UnmanagedView<const Record>(from, count)}, order};
    const Buckets buckets = makeKeys(from, count, order);
    if (fillBuckets(count, buckets, fetchAhead)) sortCrowdedBuckets(buckets, less);
    const bool hasTies = findPlaces(count);
    TPCZIP_UNROLL(4)
    for (std::size_t slot = 0; slot < count; ++slot) order_[keptScalar(places_[slot])] = nearIndices_[slot];
    if (hasTies) sortTies(count, less);
    forExactly<4>(count, [&](std::size_t at) { order_[at] = 0; });
    to.fill(from, order_, count);
  }

 private:
  using Less = ComesBefore<RecordArray>;

  /// How far a cluster may be from its place after the counting sort.
  static constexpr U32 kReach = 7;
  /// Keys are compared with a sign, since vectors have no other comparison.
  static constexpr U32 kSignBit = U32{1} << 31;

  struct Buckets {
    U32 lowestKey;
    U32 shift;
    U32 count;

    [[nodiscard]] KOKKOS_FUNCTION U32 of(U32 key) const { return (key - lowestKey) >> shift; }
  };

  /// The upper 32 bits of positionKey, but that pads beyond any row share a key, which leaves room for whole pads.
  KOKKOS_FORCEINLINE_FUNCTION static U32 shortKey(SortOrder order, U32 time, U32 pad) {
    if (order == SortOrder::time) return time << 8 | lesser(pad >> 6, 255U);
    if (order == SortOrder::pad) return pad << 16 | time >> 8;
    if (order == SortOrder::zTimePad) return (time >> 3) << 11 | lesser(pad >> 3, 2047U);
    return (pad >> 3) << 19 | time >> 5;
  }

  [[nodiscard]] KOKKOS_FUNCTION Buckets makeKeys(const Record* records, U32 count, SortOrder order) const {
    U32 lowest = ~U32{0};
    U32 highest = 0;
    const auto makeFor = [&](SortOrder known) {
      TPCZIP_INDEPENDENT
      for (std::size_t index = 0; index < count; ++index) {
        const U32 key = shortKey(known, records[index].time(), records[index].pad());
        keys_[index] = key ^ kSignBit;
        lowest = lesser(lowest, key);
        highest = greater(highest, key);
      }
    };
    order == SortOrder::time ? makeFor(SortOrder::time) : makeFor(order);
    const U32 coarsest = (highest - lowest) / (count + count / 4 + 1);
    const auto shift = static_cast<U32>(Kokkos::Experimental::bit_width_builtin(coarsest));
    return {lowest ^ kSignBit, shift, ((highest - lowest) >> shift) + 1};
  }

  /// True if a bucket is too full for findPlaces.
  template <class FetchAhead>
  [[nodiscard]] KOKKOS_FUNCTION bool fillBuckets(U32 count, Buckets buckets, const FetchAhead& fetchAhead) const {
    U32* const homes = order_;
    U32* const ranks = places_;
    for (std::size_t bucket = 0; bucket <= buckets.count; ++bucket) starts_[bucket] = 0;
    TPCZIP_INDEPENDENT
    for (std::size_t index = 0; index < count; ++index) homes[index] = buckets.of(keys_[index]);
    // Ranks are taken while counting. Cursors that moved in the last loop would make its loads wait for its stores.
    TPCZIP_UNROLL(4)
    for (std::size_t index = 0; index < count; ++index) ranks[index] = starts_[homes[index]]++;
    U32 lastRank = 0;
    for (std::size_t index = 0; index < count; ++index) lastRank = greater(lastRank, ranks[index]);
    sumInPlace<true>(starts_, buckets.count + 1);
    const U32* const starts = starts_;
    const U32* const keys = keys_;
    U32* const nearIndices = nearIndices_;
    U32* const nearKeys = nearKeys_;
    const auto place = [&](std::size_t index) {
      const std::size_t slot = keptScalar(std::size_t{ranks[index]} + starts[homes[index]]);
      nearIndices[slot] = static_cast<U32>(index);
      nearKeys[slot] = keys[index];
    };
    std::size_t first = 0;
    for (; first + 16 <= count; first += 16) {
      fetchAhead(first);
      TPCZIP_UNROLL(16)
      for (std::size_t at = 0; at < 16; ++at) place(first + at);
    }
    for (fetchAhead(first); first < count; ++first) place(first);
    return lastRank > kReach;
  }

  KOKKOS_FUNCTION void sortCrowdedBuckets(Buckets buckets, const Less& less) const {
    for (U32 bucket = 0; bucket < buckets.count; ++bucket) {
      const U32 begin = starts_[bucket];
      const U32 end = starts_[bucket + 1];
      if (end - begin <= kReach + 1) continue;
      sortAlone(nearIndices_ + begin, end - begin, [&](U32 a, U32 b) {
        return keys_[a] != keys_[b] ? static_cast<I32>(keys_[a]) < static_cast<I32>(keys_[b]) : less(a, b);
      });
      for (U32 slot = begin; slot < end; ++slot) nearKeys_[slot] = keys_[nearIndices_[slot]];
    }
  }

  /// Gives each slot its place by the short keys. True if two of those may be equal.
  [[nodiscard]] KOKKOS_FUNCTION bool findPlaces(U32 count) const {
    for (U32 step = 0; step < 8; ++step) *(nearKeys_ - 8 + step) = kSignBit;
    for (U32 step = 0; step < 16; ++step) nearKeys_[count + step] = kSignBit - 1;
    U32 ties = 0;
    TPCZIP_INDEPENDENT
    for (std::size_t slot = 0; slot < divideUp(count, 8U) * std::size_t{8}; ++slot) {
      const auto* const key = reinterpret_cast<const I32*>(nearKeys_) + slot;
      auto place = static_cast<U32>(slot);
      U32 equal = 0;
      for (U32 step = 1; step <= kReach; ++step) {
        place += static_cast<U32>(key[step] < *key) - static_cast<U32>(*(key - step) > *key);
        equal |= key[step] == *key ? ~U32{0} : 0;
      }
      ties |= static_cast<I32>(slot) < static_cast<I32>(count) ? equal : 0;
      places_[slot] = place;
    }
    return ties != 0;
  }

  KOKKOS_FUNCTION void sortTies(U32 count, const Less& less) const {
    for (U32 end = 1; end < count; ++end) {
      const U32 key = keys_[order_[end - 1]];
      if (keys_[order_[end]] != key) continue;
      const U32 begin = end - 1;
      while (end < count && keys_[order_[end]] == key) ++end;
      sortAlone(order_ + begin, end - begin, less);
    }
  }

  U32* keys_;
  U32* places_;
  U32* nearKeys_;  ///< In the order of the buckets, like nearIndices_.
  U32* nearIndices_;
  U32* order_;
  U32* starts_;  ///< Two arrays long.
};

/// A worker's sorter, and its room for a row.
struct WorkerRow {
  Record* unsorted;
  RecordsSoA sorted;  ///< Has a spare entry before it.
  BucketSorter sorter;

  KOKKOS_FUNCTION static WorkerRow of(const RowSortScratch& scratch, U32 worker) {
    const std::size_t stride = scratch.stride;
    const std::size_t words = RowSortScratch::kWorkerArrays * stride;
    U32* const first = slice(scratch.workerArrays, worker * words, words).data();
    return {reinterpret_cast<Record*>(first), {first + 4 * stride + 8, stride}, {first + 8 * stride, stride}};
  }
};

}  // namespace tpczip::detail
