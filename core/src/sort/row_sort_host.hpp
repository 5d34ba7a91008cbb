#pragma once

#include "cluster/records_soa.hpp"
#include "sort/row_sort.hpp"
#include "sort/word_sort.hpp"

namespace tpczip::detail {

/// The upper 32 bits of positionKey, but that pads beyond any row share a key, which leaves room for whole pads.
KOKKOS_FORCEINLINE_FUNCTION U32 shortKey(SortOrder order, U32 time, U32 pad) {
  if (order == SortOrder::time) return time << 8 | lesser(pad >> 6, 255U);
  if (order == SortOrder::pad) return pad << 16 | time >> 8;
  if (order == SortOrder::zTimePad) return (time >> 3) << 11 | lesser(pad >> 3, 2047U);
  return (pad >> 3) << 19 | time >> 5;
}

/// A worker's room for a row, and the `host` row sort. That sorts one word for each cluster, which has its index and as
/// much of its position as fits beside that. Only the few with equal words are then compared in full.
template <class W>
class WorkerRow {
 public:
  Record* unsorted;
  RecordsSoA sorted;  ///< Has a spare entry before it.

  KOKKOS_FUNCTION WorkerRow(const RowSortScratch& scratch, U32 worker)
      : WorkerRow(slice(scratch.workerArrays, worker * RowSortScratch::kWorkerArrays * scratch.stride,
                        RowSortScratch::kWorkerArrays * scratch.stride)
                      .data(),
                  scratch.stride) {}

  /// Fills `sorted`. The first `likelySorted` cost less if they are in order. It needs no memory but the cache's, so
  /// meanwhile it calls fetchAhead(index) for indices up to `count`, at most 16 apart, to fetch what the caller needs
  /// next.
  template <class FetchAhead>
  KOKKOS_INLINE_FUNCTION void sort(U32 count, U32 likelySorted, SortOrder order, const FetchAhead& fetchAhead) const {
    if (count == 0) return;
    const auto indexBits = static_cast<U32>(Kokkos::Experimental::bit_width_builtin(count));
    const U32 indexMask = (U32{1} << indexBits) - 1;
    makeKeys(count, order, indexBits);
    U32* const keys = keys_;
    U32 descents = 0;
    for (std::size_t at = 1; at < likelySorted; ++at) descents |= (keys[at] | indexMask) < keys[at - 1] ? 1 : 0;
    std::size_t fetched = 0;
    const std::size_t pace = greater<std::size_t>(W::kLanes * 2 / greater<std::size_t>(indexBits, 8), 1) * 2;
    sortWords(W{}, keys, count, descents == 0 ? likelySorted : 0, [&] {
      fetchAhead(fetched);
      fetched = lesser<std::size_t>(fetched + pace, count);
    });
    sortTies(count, order, indexMask);
    const Record* const from = unsorted;
    for (std::size_t at = 0; at < W::kLanes; ++at) keys[count + at] = 0;
    sorted.gather<W>([&](std::size_t at) { return from + keys[at]; }, count);
  }

 private:
  KOKKOS_FUNCTION WorkerRow(U32* memory, std::size_t stride)
      : unsorted(reinterpret_cast<Record*>(memory)),
        sorted{{memory + 4 * stride + kMostLanes, stride}},
        keys_(memory + 8 * stride) {}

  KOKKOS_INLINE_FUNCTION void makeKeys(U32 count, SortOrder order, U32 indexBits) const {
    U32* const keys = keys_;
    // Copies of the first fill the last vector.
    for (std::size_t at = 0; at < kMostLanes; ++at) unsorted[count + at] = unsorted[0];
    const std::size_t padded = divideUp<std::size_t>(count, kMostLanes) * kMostLanes;
    U32 lowest = ~U32{0};
    U32 highest = 0;
    const RecordsSoA words = sorted;
    words.fill<W>(unsorted, padded);
    const auto makeFor = [&](SortOrder known) {
      TPCZIP_INDEPENDENT
      for (std::size_t index = 0; index < padded; ++index) {
        const U32 key = shortKey(known, words[index].time(), words[index].pad());
        keys[index] = key;
        lowest = lesser(lowest, key);
        highest = greater(highest, key);
      }
    };
    order == SortOrder::time ? makeFor(SortOrder::time) : makeFor(order);
    const auto spare = static_cast<U32>(Kokkos::Experimental::countl_zero_builtin((highest - lowest) | 1));
    const U32 keyMask = ~U32{0} << indexBits;
    U32 index = 0;
    TPCZIP_INDEPENDENT
    for (std::size_t at = 0; at < padded; ++at) keys[at] = ((keys[at] - lowest) << spare & keyMask) | index++;
  }

  /// Also leaves only the indices.
  KOKKOS_INLINE_FUNCTION void sortTies(U32 count, SortOrder order, U32 indexMask) const {
    U32* const keys = keys_;
    U32* const gaps = sorted.words;
    U32* const ties = sorted.words + sorted.stride;
    const std::size_t padded = divideUp<std::size_t>(count, kMostLanes) * kMostLanes;
    TPCZIP_INDEPENDENT
    for (std::size_t at = 0; at < padded; ++at) gaps[at] = ((keys[at] ^ keys[at + 1]) & ~indexMask) >> 1;
    for (std::size_t at = 0; at < padded; ++at) keys[at] &= indexMask;
    std::size_t found = 0;
    for (U32 first = 0; first < padded; first += W::kLanes)
      found += W::list(W::below(gaps + first, 1), first, ties + found);
    const ComesBefore<RecordArray> less{{UnmanagedView<const Record>(unsorted, count)}, order};
    for (std::size_t tie = 0; tie < found && ties[tie] + 1 < count;) {
      U32* const run = keys + ties[tie];
      U32 length = 2;
      while (ties[tie] + length < count && gaps[ties[tie] + length - 1] == 0) ++length;
      tie += length - 1;
      if (length > 2) {
        sortAlone(run, length, less);
      } else if (less(run[1], run[0])) {
        Kokkos::kokkos_swap(run[0], run[1]);
      }
    }
  }

  U32* keys_;
};

}  // namespace tpczip::detail
