#pragma once

#include "cluster/digest.hpp"
#include "compress/rows.hpp"
#include "execution/loops.hpp"
#include "sort/row_sort_host.hpp"

namespace tpczip::detail {

/// A worker takes a row from the input to the columns while it is in the cache.
struct RowEncodingTask {
  static constexpr U32 kRowsPerTask = 8;
  static constexpr U32 kStrip = 512;

  RowEncoding job;
  RowSortScratch sort;
  Scalar digest;

  template <class W>
  KOKKOS_FUNCTION void run(U32 worker, U32 task) const {
    const WorkerRow<W> own(sort, worker);
    alignas(64) U32 strip[4 * kStrip] = {};
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      const U32 count = job.rows.length(row);
      KOKKOS_ASSERT(count <= sort.longestRow);
      sum += distribute<W>(row, own.unsorted, strip);
      if (job.order == SortOrder::none) {
        own.sorted.template fill<W>(own.unsorted, count);
      } else {
        own.sort(count, 0, job.order,
                 [&, first = job.rows.starts(row)](std::size_t at) { job.columns.prefetchAt(first + at); });
      }
      write(row, own.sorted);
    }
    Kokkos::atomic_add(&digest(), sum);
  }

  /// Which clusters of a strip go where.
  template <class W>
  struct Lists {
    U32 attached[kStrip + kMostLanes];
    U32 unattached[kStrip + kMostLanes];
    std::size_t attachedCount = 0;
    std::size_t unattachedCount = 0;

    KOKKOS_FORCEINLINE_FUNCTION Lists(const U32* statuses, U32 count) {
      for (U32 first = 0; first < count; first += W::kLanes) {
        const U32 inside = lowBits(~U32{0}, lesser<U32>(count - first, W::kLanes));
        const U32 taken = W::below(statuses + first, 0);
        const U32 left = W::below(statuses + first, status::kUnclaimed + 1) & ~taken;
        attachedCount += W::list(taken & inside, first, attached + attachedCount);
        unattachedCount += W::list(left & inside, first, unattached + unattachedCount);
      }
    }
  };

  /// Returns the row's share of the digest. `words` has room for the records of a strip.
  template <class W>
  [[nodiscard]] KOKKOS_FUNCTION U64 distribute(U32 row, Record* unattached, U32* words) const {
    const RowEncoding local = job;
    const U32 place = placeOfSectorRow(row);
    const std::size_t end = local.input.rows.starts(row + 1);
    [[maybe_unused]] const Record* const countedEnd = unattached + local.rows.length(row);
    U64 sum = 0;
    for (std::size_t first = local.input.rows.starts(row); first < end; first += kStrip) {
      const std::size_t count = lesser<std::size_t>(end - first, kStrip);
      const auto statuses = slice(local.statuses, first, count);
      const Lists<W> lists(statuses.data(), static_cast<U32>(count));

      const RecordsSoA records{{words, kStrip}};
      alignas(64) U32 stored[kStrip + kMostLanes];
      std::size_t fetched = 0;
      inWholeVectors(
          0, count,
          [&](std::size_t at) {
            records.set(at, local.load(first + at, place));
            stored[at] = statuses(at) != status::kRejected ? ~U32{0} : 0;
          },
          [&](std::size_t at) {
            local.input.fields.prefetchAt(first + count + at);
            local.input.fields.prefetchAt(first + count + at + 16);
            prefetch(statuses.data() + count + at);
            prefetch(statuses.data() + count + at + 16);
          });
      forExactly<kMostLanes>(count, [&](std::size_t at) { stored[at] = 0; });
      // The slots lie all over the records, and have time to arrive while the strip is hashed.
      constexpr std::size_t kPiece = 32;
      const std::size_t pace = lists.attachedCount / divideUp(count, kPiece) + 1;
      for (std::size_t piece = 0; piece < count; piece += kPiece) {
        const std::size_t length = lesser(divideUp(count - piece, kMostLanes) * kMostLanes, kPiece);
        const std::size_t due = lesser(lists.attachedCount, fetched + pace);
        for (; fetched < due; ++fetched)
          prefetch(local.attached.data() + status::slot(statuses(lists.attached[fetched])));
        sum += sumOfHashes(records.from(piece), length, row, [&](std::size_t at) { return stored[piece + at]; });
      }

      alignas(64) Record strip[kStrip];
      records.copyTo<W>(strip, count);
      TPCZIP_UNROLL(4)
      for (std::size_t rank = 0; rank < lists.unattachedCount; ++rank) unattached[rank] = strip[lists.unattached[rank]];
      unattached += lists.unattachedCount;
      TPCZIP_UNROLL(4)
      for (std::size_t rank = 0; rank < lists.attachedCount; ++rank) {
        const std::size_t at = lists.attached[rank];
        local.attached(status::slot(statuses(at))) = strip[at];
      }
    }
    KOKKOS_ASSERT(unattached == countedEnd);
    return sum;
  }

  KOKKOS_FUNCTION void write(U32 row, const RecordsSoA sorted) const {
    const RowEncoding local = job;
    const RecordsSoA previous = sorted.from(-1);
    previous.words[0] = previous.words[previous.stride] = 0;
    const std::size_t first = job.rows.starts(row);
    inWholeVectors(0, job.rows.length(row), [&](std::size_t at) { local.store(first + at, sorted[at], previous[at]); });
  }
};

inline Scalar encodeRowsOnHost(const Context& context, const RowEncoding& job, const RowSortScratch& sort) {
  const TimedRegion region = context.region("encodeRows");
  Scalar digest = context.newScalar();
  forEachTaskWithVectors(context, "tpczip::encodeRows", kSectorRows / RowEncodingTask::kRowsPerTask,
                         RowEncodingTask{job, sort, digest});
  return digest;
}

}  // namespace tpczip::detail
