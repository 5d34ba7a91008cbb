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

  KOKKOS_FUNCTION void operator()(U32 worker, U32 task) const {
    const WorkerRow own = WorkerRow::of(sort, worker);
    alignas(32) U32 strip[4 * kStrip] = {};
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      const U32 count = job.rows.length(row);
      sum += distribute(row, own.unsorted, strip);
      if (job.order == SortOrder::none) {
        own.sorted.fill(own.unsorted, count);
      } else {
        own.sorter.sort(own.unsorted, count, job.order, own.sorted,
                        [&, first = job.rows.starts(row)](std::size_t at) { job.columns.prefetchAt(first + at); });
      }
      write(row, own.sorted);
    }
    Kokkos::atomic_add(&digest(), sum);
  }

  /// Which clusters of a strip go where.
  struct Lists {
    U32 attached[kStrip];
    U32 unattached[kStrip];
    std::size_t attachedCount = 0;
    std::size_t unattachedCount = 0;

    /// No branch, since statuses are random: the signs of two numbers tell them.
    template <class FetchAhead>
    KOKKOS_FORCEINLINE_FUNCTION Lists(const UnmanagedView<const U32>& statuses, const FetchAhead& fetchAhead) {
      const auto list = [&](U32 at) {
        const U32 word = statuses(at);
        attached[attachedCount] = unattached[unattachedCount] = at;
        attachedCount += word / status::kAttached;
        unattachedCount += (U64{word} - status::kUnclaimed - 1) >> 63;
      };
      U32 first = 0;
      for (; first + 16 <= lengthOf(statuses); first += 16) {
        fetchAhead(first);
        TPCZIP_UNROLL(16)
        for (U32 at = 0; at < 16; ++at) list(first + at);
      }
      for (fetchAhead(first); first < lengthOf(statuses); ++first) list(first);
    }
  };

  /// Returns the row's share of the digest. `words` has room for the records of a strip.
  [[nodiscard]] KOKKOS_FUNCTION U64 distribute(U32 row, Record* unattached, U32* words) const {
    const RowEncoding local = job;
    const U32 place = placeOfSectorRow(row);
    const std::size_t end = local.input.rows.starts(row + 1);
    U64 sum = 0;
    for (std::size_t first = local.input.rows.starts(row); first < end; first += kStrip) {
      const std::size_t count = lesser<std::size_t>(end - first, kStrip);
      const auto statuses = slice(local.statuses, first, count);
      const Lists lists(statuses, [&](std::size_t at) {
        local.input.fields.prefetchAt(first + count + at);
        prefetch(statuses.data() + count + at);
      });
      // The slots lie all over the records, and have time to arrive while the strip is truncated and hashed.
      for (std::size_t rank = 0; rank < lists.attachedCount; ++rank)
        prefetch(local.attached.data() + status::slot(statuses(lists.attached[rank])));

      const RecordsSoA records{words, kStrip};
      alignas(32) U32 stored[kStrip + 8];
      inWholeVectors(0, count, [&](std::size_t at) {
        records.set(at, local.load(first + at, place));
        stored[at] = statuses(at) != status::kRejected ? ~U32{0} : 0;
      });
      forExactly<8>(count, [&](std::size_t at) { stored[at] = 0; });
      sum += sumOfHashes(records, divideUp<std::size_t>(count, 8) * 8, row, [&](std::size_t at) { return stored[at]; });

      Record strip[kStrip];
      records.copyTo(strip, count);
      TPCZIP_UNROLL(4)
      for (std::size_t rank = 0; rank < lists.attachedCount; ++rank) {
        const std::size_t at = lists.attached[rank];
        local.attached(status::slot(statuses(at))) = strip[at];
      }
      TPCZIP_UNROLL(4)
      for (std::size_t rank = 0; rank < lists.unattachedCount; ++rank) unattached[rank] = strip[lists.unattached[rank]];
      unattached += lists.unattachedCount;
    }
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
  forEachTask(context, "tpczip::encodeRows", kSectorRows / RowEncodingTask::kRowsPerTask,
              RowEncodingTask{job, sort, digest});
  return digest;
}

}  // namespace tpczip::detail
