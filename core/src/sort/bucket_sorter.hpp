#pragma once

#include "sort/order.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {

/// The `host` row sort. A counting sort leaves each cluster within a few places of its own; counting the neighbours
/// that are on its wrong side then gives the place itself, in vector lanes and with no branch to mispredict.
class BucketSorter {
 public:
  /// Longer rows go to the portable sort, so that the memory of a worker stays small.
  static constexpr U32 kLongestRow = 65535;

  /// The scratch memory that rows of up to `longest` clusters need.
  KOKKOS_FUNCTION static std::size_t bytes(U32 longest) { return sizeof(U32) * kArrays * stride(longest); }

  KOKKOS_FUNCTION BucketSorter(void* memory, U32 longest)
      : keys_(static_cast<U32*>(memory)),
        nearKeys_(keys_ + stride(longest) + kReach),
        nearIndices_(keys_ + 2 * stride(longest)),
        order_(keys_ + 3 * stride(longest)),
        starts_(keys_ + 4 * stride(longest)) {}

  /// The indices of `records` in `order`, valid until the next call.
  KOKKOS_FUNCTION const U32* sort(const Record* records, U32 count, SortOrder order) const {
    if (count == 0) return order_;
    const ComesBefore less{records, order};
    if (fillBuckets(count, makeKeys(records, count, order))) sortCrowdedBuckets(count, less);
    if (settle(count)) sortTies(count, less);
    return order_;
  }

 private:
  static constexpr std::size_t kArrays = 6;  // The last two hold the buckets.
  /// How far a cluster may be from its place after the counting sort.
  static constexpr U32 kReach = 6;

  struct Buckets {
    U32 lowestKey;
    U32 shift;
    U32 count;

    [[nodiscard]] KOKKOS_FUNCTION U32 of(U32 key) const { return (key - lowestKey) >> shift; }
  };

  KOKKOS_FUNCTION static std::size_t stride(U32 longest) {
    return divideUp(longest + 2 * kReach + 2, 16U) * std::size_t{16};
  }

  /// The upper 32 bits of positionKey, but that pads beyond any row share a key, which leaves room for whole pads.
  KOKKOS_FORCEINLINE_FUNCTION static U32 shortKey(SortOrder order, U32 time, U32 pad) {
    if (order == SortOrder::time) return time << 8 | lesser(pad >> 6, 255U);
    if (order == SortOrder::pad) return pad << 16 | time >> 8;
    if (order == SortOrder::zTimePad) return (time >> 3) << 11 | lesser(pad >> 3, 2047U);
    return (pad >> 3) << 19 | time >> 5;
  }

  KOKKOS_FUNCTION Buckets makeKeys(const Record* records, U32 count, SortOrder order) const {
    U32 lowest = kNoIndex;
    U32 highest = 0;
    const auto makeFor = [&](SortOrder known) {
      TPCZIP_INDEPENDENT
      for (std::size_t index = 0; index < count; ++index) {
        const U32 key = shortKey(known, records[index].time(), records[index].pad());
        keys_[index] = key;
        lowest = lesser(lowest, key);
        highest = greater(highest, key);
      }
    };
    order == SortOrder::time ? makeFor(SortOrder::time) : makeFor(order);
    U32 shift = 0;
    while (((highest - lowest) >> shift) >= 2 * count) ++shift;
    return {lowest, shift, ((highest - lowest) >> shift) + 1};
  }

  /// Leaves the end of each bucket in `starts_`. True if a bucket is too full for `settle`.
  [[nodiscard]] KOKKOS_FUNCTION bool fillBuckets(U32 count, Buckets buckets) const {
    for (std::size_t bucket = 0; bucket < buckets.count; ++bucket) starts_[bucket] = 0;
    for (std::size_t index = 0; index < count; ++index) ++starts_[buckets.of(keys_[index])];
    U32 fullest = 0;
    for (std::size_t bucket = 0; bucket < buckets.count; ++bucket) fullest = greater(fullest, starts_[bucket]);
    U32 sum = 0;
    for (std::size_t bucket = 0; bucket < buckets.count; ++bucket) {
      const U32 size = starts_[bucket];
      starts_[bucket] = sum;
      sum += size;
    }
    for (U32 index = 0; index < count; ++index) {
      const U32 key = keys_[index];
      const U32 slot = starts_[buckets.of(key)]++;
      nearKeys_[slot] = key;
      nearIndices_[slot] = index;
    }
    return fullest > kReach + 1;
  }

  KOKKOS_FUNCTION void sortCrowdedBuckets(U32 count, const ComesBefore& less) const {
    for (U32 bucket = 0, begin = 0; begin < count; begin = starts_[bucket++]) {
      const U32 end = starts_[bucket];
      if (end - begin <= kReach + 1) continue;
      sortAlone(nearIndices_ + begin, end - begin, less);
      for (U32 slot = begin; slot < end; ++slot) nearKeys_[slot] = keys_[nearIndices_[slot]];
    }
  }

  /// Fills `order_` by the short keys, and leaves each slot's place in `keys_`. True if two keys are equal.
  [[nodiscard]] KOKKOS_FUNCTION bool settle(U32 count) const {
    for (U32 step = 1; step <= kReach; ++step) {
      *(nearKeys_ - step) = 0;
      nearKeys_[count + step - 1] = kNoIndex;
    }
    U32 ties = 0;
    TPCZIP_INDEPENDENT
    for (std::size_t slot = 0; slot < count; ++slot) {
      const U32* const key = nearKeys_ + slot;
      auto place = static_cast<U32>(slot);
      for (U32 step = 1; step <= kReach; ++step) {
        place += static_cast<U32>(key[step] < *key) - static_cast<U32>(*(key - step) > *key);
        ties |= static_cast<U32>(key[step] == *key);
      }
      keys_[slot] = place;
    }
    for (std::size_t slot = 0; slot < count; ++slot) order_[keys_[slot]] = nearIndices_[slot];
    return ties != 0;
  }

  KOKKOS_FUNCTION void sortTies(U32 count, const ComesBefore& less) const {
    U32* const sortedKeys = nearIndices_;
    for (std::size_t slot = 0; slot < count; ++slot) sortedKeys[keys_[slot]] = nearKeys_[slot];
    for (U32 end = 1; end < count; ++end) {
      if (sortedKeys[end] != sortedKeys[end - 1]) continue;
      const U32 begin = end - 1;
      while (end < count && sortedKeys[end] == sortedKeys[begin]) ++end;
      sortAlone(order_ + begin, end - begin, less);
    }
  }

  U32* keys_;
  U32* nearKeys_;
  U32* nearIndices_;
  U32* order_;
  U32* starts_;
};

/// For each worker, a sorter and room for two rows of records.
class RowBenches {
 public:
  struct Bench {
    Record* unsorted;  ///< Has one spare entry.
    Record* sorted;    ///< Has one spare entry before it.
    BucketSorter sorter;

    /// Fills `sorted` from `records`.
    KOKKOS_FUNCTION void sort(const Record* records, U32 count, SortOrder order) const {
      const U32* const indices = sorter.sort(records, count, order);
      for (std::size_t at = 0; at < count; ++at) sorted[at] = records[indices[at]];
    }
  };

  RowBenches(const Launcher& launcher, U32 longest)
      : longest_(longest),
        rowSize_(divideUp(longest + 1, 4U) * std::size_t{4}),
        benchSize_(2 * rowSize_ + BucketSorter::bytes(longest) / sizeof(Record)),
        memory_(launcher.scratch<Record>(kWorkerScratch, benchSize_ * launcher.workers())) {}

  KOKKOS_FUNCTION Bench operator[](U32 worker) const {
    Record* const first = memory_ + worker * benchSize_;
    return {first, first + rowSize_ + 1, {first + 2 * rowSize_, longest_}};
  }

 private:
  U32 longest_;
  std::size_t rowSize_;
  std::size_t benchSize_;
  Record* memory_;
};

}  // namespace tpczip::detail
