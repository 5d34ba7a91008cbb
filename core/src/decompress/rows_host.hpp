#pragma once

#include "cluster/digest.hpp"
#include "decompress/rows.hpp"
#include "execution/loops.hpp"
#include "sort/row_sort_host.hpp"

namespace tpczip::detail {

/// A worker gathers, sorts and stores a row while it is in the cache.
struct RowDecodingTask {
  static constexpr U32 kRowsPerTask = 8;

  RowDecoding job;
  RowSortScratch sort;
  Scalar digest;

  KOKKOS_FUNCTION void operator()(U32 worker, U32 task) const {
    const WorkerRow own = WorkerRow::of(sort, worker);
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      gather(row, own.unsorted);
      own.sorter.sort(own.unsorted, job.rows.length(row), SortOrder::time, own.sorted, job.withTracks());
      sum += write(row, own.sorted);
    }
    Kokkos::atomic_add(&digest(), sum);
  }

  KOKKOS_FUNCTION void gather(U32 row, const RecordsSoA& records) const {
    const std::size_t first = job.unattachedRows.starts(row);
    const std::size_t count = job.unattachedRows.length(row);
    const U32 keep = job.differences ? ~U32{0} : 0;
    U32 time = 0;
    U32 pad = 0;
    const std::size_t more = job.attachedRows.length(row);
    const Record* const fromTracks = slice(job.records, job.attachedRows.starts(row), more).data();
    U32* const times = records.words;
    U32* const pads = records.words + records.stride;
    TPCZIP_UNROLL(4)
    for (std::size_t at = 0; at < count; ++at) {
      prefetch(fromTracks + lesser(at, more));
      times[at] = time = (time & keep) + job.columns.time(first + at);
      pads[at] = pad = (pad & keep) + job.columns.pad(first + at);
    }
    inWholeVectors(0, count, [&](std::size_t at) {
      records.set(at, job.columns.loadAttributes(first + at, kUnattachedTag).at(times[at], pads[at]));
    });
    records.from(static_cast<std::ptrdiff_t>(count)).fill(fromTracks, more);
  }

  [[nodiscard]] KOKKOS_FUNCTION U64 write(U32 row, const RecordsSoA sorted) const {
    const FieldViews output = job.output;
    const std::size_t first = job.rows.starts(row);
    const std::size_t count = job.rows.length(row);
    inWholeVectors(0, count, [&](std::size_t at) { output.store(first + at, sorted[at]); });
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
  forEachTask(context, "tpczip::decodeRows", kSectorRows / RowDecodingTask::kRowsPerTask,
              RowDecodingTask{job, late.sort, digest});
  return digest;
}

}  // namespace tpczip::detail
