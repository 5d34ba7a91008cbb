#pragma once

#include "cluster/digest.hpp"
#include "decompress/rows.hpp"
#include "execution/loops.hpp"
#include "sort/row_sort_host.hpp"

namespace tpczip::detail {

/// A worker gathers, sorts and stores a row while it is in the cache. Undoing the differences here, and not in a scan
/// over all rows, saves a pass over memory. The unattached clusters are mostly in order already, and only merged in.
struct RowDecodingTask {
  static constexpr U32 kRowsPerTask = 8;

  RowDecoding job;
  RowSortScratch sort;
  Scalar digest;

  template <class W>
  KOKKOS_FUNCTION void run(U32 worker, U32 task) const {
    const WorkerRow<W> own(sort, worker);
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      KOKKOS_ASSERT(job.rows.length(row) <= sort.longestRow);
      gather<W>(row, own.unsorted, own.sorted);
      // The next row is likely to be much like this one.
      const std::size_t output = job.rows.starts(row);
      const std::size_t unattached = job.unattachedRows.starts(row + 1);
      const Record* const attached = job.records.data() + job.attachedRows.starts(row + 1);
      const std::size_t more = job.attachedRows.length(row);
      own.sort(job.rows.length(row), job.unattachedRows.length(row), SortOrder::time, [&](std::size_t at) {
        job.output.prefetchAt(output + at);
        if (at >= more) return job.columns.prefetchAt(unattached + at - more);
        for (std::size_t line = 0; line < 16; line += 4) prefetch(attached + at + line);
      });
      sum += write(row, own.sorted);
    }
    Kokkos::atomic_add(&digest(), sum);
  }

  /// `room` is only used on the way.
  template <class W>
  KOKKOS_FUNCTION void gather(U32 row, Record* records, const RecordsSoA room) const {
    const FieldViews columns = job.columns;
    const std::size_t first = job.unattachedRows.starts(row);
    const std::size_t count = job.unattachedRows.length(row);
    const std::size_t more = job.attachedRows.length(row);
    const Record* const fromTracks = slice(job.records, job.attachedRows.starts(row), more).data();
    U32* const times = room.words;
    U32* const pads = room.words + room.stride;
    inWholeVectors(0, count, [&](std::size_t at) {
      times[at] = columns.time(first + at);
      pads[at] = columns.pad(first + at);
    });
    if (job.differences) {
      W::sumInPlace(times, count);
      W::sumInPlace(pads, count);
    }
    inWholeVectors(0, count, [&](std::size_t at) {
      room.set(at, columns.loadAttributes(first + at, kUnattachedTag).at(times[at], pads[at]));
    });
    room.copyTo<W>(records, count);
    if (more != 0) memcpy(records + count, fromTracks, more * sizeof(Record));
  }

  [[nodiscard]] KOKKOS_FUNCTION U64 write(U32 row, const RecordsSoA sorted) const {
    const FieldViews output = job.output;
    const std::size_t first = job.rows.starts(row);
    const std::size_t count = job.rows.length(row);
    inWholeVectors(0, count, [&](std::size_t at) { output.store(first + at, sorted[at]); });
    static_assert(kLongestHostRow <= 1 << 16);
    const U64 sum = sumOfHashes(sorted, count, row, [](std::size_t) { return ~U32{0}; });
    if (job.withTracks()) {
      for (std::size_t at = 0; at < count; ++at) job.storeHit(first + at, sorted[at]);
    }
    return sum;
  }
};

inline Scalar decodeRowsOnHost(const Context& context, const RowDecoding& job, const DecompressionScratch::Late& late) {
  const TimedRegion region = context.region("decodeRows");
  Scalar digest = context.newScalar();
  forEachTaskWithVectors(context, "tpczip::decodeRows", kSectorRows / RowDecodingTask::kRowsPerTask,
                         RowDecodingTask{job, late.sort, digest});
  return digest;
}

}  // namespace tpczip::detail
