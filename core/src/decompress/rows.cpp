#include "decompress/rows.hpp"

#include "cluster/digest.hpp"
#include "sort/bucket_sorter.hpp"
#include "sort/row_sort.hpp"
#include "support/loops.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {
namespace {

/// Sorts after the tag of any attached cluster, which is its index among them.
constexpr U32 kUnattachedTag = kNoIndex;

/// What both shapes know and do for each cluster.
struct RowDecoding {
  FieldPointers columns;
  Segments unattachedRows;
  Segments attachedRows;
  Segments rows;
  bool differences;
  FieldPointers output;
  U32* hitCluster;  ///< Null without tracks.

  KOKKOS_FORCEINLINE_FUNCTION void storeHit(std::size_t index, const Record& record) const {
    if (record.tag != kUnattachedTag) hitCluster[record.tag] = static_cast<U32>(index);
  }
};

/// The `host` shape: a worker gathers, sorts and stores a row while it is in the cache.
struct RowDecodingTask {
  static constexpr U32 kRowsPerTask = 8;

  RowDecoding job;
  const Record* attached;
  RowBenches benches;
  U64* digest;

  KOKKOS_FUNCTION void operator()(U32 worker, U32 task) const {
    const RowBenches::Bench bench = benches[worker];
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      gather(row, bench.unsorted);
      bench.sorter.sort(bench.unsorted, job.rows.length(row), SortOrder::time, bench.sorted, job.hitCluster != nullptr);
      sum += write(row, bench.sorted);
    }
    Kokkos::atomic_add(digest, sum);
  }

  KOKKOS_FUNCTION void gather(U32 row, const Planes& planes) const {
    const std::size_t first = job.unattachedRows.starts[row];
    const std::size_t count = job.unattachedRows.length(row);
    const U32 keep = job.differences ? ~U32{0} : 0;
    U32 time = 0;
    U32 pad = 0;
    const Record* const fromTracks = attached + job.attachedRows.starts[row];
    const std::size_t more = job.attachedRows.length(row);
    U32* const times = planes.words;
    U32* const pads = planes.words + planes.stride;
    TPCZIP_UNROLL(4)
    for (std::size_t at = 0; at < count; ++at) {
      prefetch(fromTracks + lesser(at, more));
      times[at] = time = (time & keep) + job.columns.time[first + at];
      pads[at] = pad = (pad & keep) + job.columns.pad[first + at];
    }
    inWholeVectors(0, count, [&](std::size_t at) {
      planes.set(at, job.columns.loadAttributes(first + at, kUnattachedTag).at(times[at], pads[at]));
    });
    planes.from(static_cast<std::ptrdiff_t>(count)).fill(fromTracks, more);
  }

  [[nodiscard]] KOKKOS_FUNCTION U64 write(U32 row, const Planes sorted) const {
    const FieldPointers output = job.output;
    const std::size_t first = job.rows.starts[row];
    const std::size_t count = job.rows.length(row);
    inWholeVectors(0, count, [&](std::size_t at) { output.store(first + at, sorted[at]); });
    const U64 sum = sumOfHashes(sorted, count, row, [](std::size_t) { return ~U32{0}; });
    if (job.hitCluster != nullptr) {
      for (std::size_t at = 0; at < count; ++at) job.storeHit(first + at, sorted[at]);
    }
    return sum;
  }
};

U64 decodeRowByRow(const Launcher& launcher, const RowDecoding& job, const Record* attached, U32 longest) {
  const Stage stage = launcher.stage("decodeRows");
  U64* const digest = launcher.zeroedScratch<U64>("digest", 1);
  forEachTask(launcher, "tpczip::decodeRows", kSectorRows / RowDecodingTask::kRowsPerTask,
              RowDecodingTask{job, attached, RowBenches(launcher, longest), digest});
  return launcher.fetch(digest);
}

/// The `team` shape undoes the steps of all rows in one segmented scan. They go behind each row's attached clusters.
void undoDifferences(const Launcher& launcher, const RowDecoding& job, Record* records) {
  using Item = ScanItem<Position, U32>;
  const Stage stage = launcher.stage("undoDifferences");
  singlePassScan(
      "tpczip::undoDifferences", launcher.exec(), job.unattachedRows.total, AddPositions{},
      KOKKOS_LAMBDA(U64 index)->Item {
        const U32 row = job.unattachedRows.holding(static_cast<U32>(index));
        return {{job.columns.time[index], job.columns.pad[index]},
                !job.differences || index == job.unattachedRows.starts[row],
                row};
      },
      KOKKOS_LAMBDA(U64 index, const ScanPrefix<Position>& sum, const Item& item) {
        records[index + job.attachedRows.starts[item.payload + 1]] =
            job.columns.loadAttributes(index, kUnattachedTag).at(sum.inclusive.time, sum.inclusive.pad);
      },
      launcher.scanState(), launcher.scanOptions());
}

U64 sortAndStoreRows(const Launcher& launcher, const RowDecoding& job, const Record* records) {
  const U32* indices = nullptr;
  {
    const Stage stage = launcher.stage("sortRows");
    indices = sortRows(launcher, job.rows, records, SortOrder::time);
  }
  const Stage stage = launcher.stage("storeRows");
  return sumOver(
      launcher, "tpczip::storeRows", static_cast<U32>(job.rows.total), KOKKOS_LAMBDA(U32 index) {
        const Record record = records[indices[index]];
        if (job.hitCluster != nullptr) job.storeHit(index, record);
        job.output.store(index, record);
        return clusterHash(record, job.rows.holding(index));
      });
}

/// The columns run from a track's last hit to its first.
void reverseHits(const Launcher& launcher, const Segments& tracks, U32* hitCluster) {
  const Stage stage = launcher.stage("restoreTracks");
  forEachTeam(
      launcher, "tpczip::restoreTracks::reverse", tracks.count, {32}, KOKKOS_LAMBDA(const Team& team) {
        U32* const hits = hitCluster + tracks.starts[team.league_rank()];
        const U32 length = tracks.length(team.league_rank());
        acrossTeam(team, length / 2, [&](U32 at) { Kokkos::kokkos_swap(hits[at], hits[length - 1 - at]); });
      });
}

}  // namespace

Decoded decodeRows(const Launcher& launcher, const DeviceCompressedFrame& compressed, const ColumnLayout& layout,
                   const AttachedPlaces& attached, const DeviceFrame& frame) {
  U32* const counts = frame.nClusters.data();
  forEach(
      launcher, "tpczip::decodeRows::counts", kSectorRows,
      KOKKOS_LAMBDA(U32 row) { counts[row] = layout.rows.length(row) + attached.rows.length(row); });
  const RowDecoding job{unattachedFieldsOf(compressed),
                        layout.rows,
                        attached.rows,
                        segmentsOf(launcher, "decodedRows", counts, kSectorRows),
                        (compressed.header.nCompressionModes & kModeDifferences) != 0,
                        fieldsOf(frame),
                        frame.hitCluster.size() != 0 ? frame.hitCluster.data() : nullptr};

  const U32 longest = longestSegment(launcher, job.rows);
  const bool rowByRow = !launcher.teams() && longest <= BucketSorter::kLongestRow;
  const Segments& recordRows = rowByRow ? job.attachedRows : job.rows;
  auto* const records = launcher.scratch<Record>(kLargeScratch, recordRows.total + 4);
  const TrackOutcome tracks = decodeTracks(launcher, compressed, layout.tracks, attached, recordRows.starts, records);
  if (tracks.strays.lost != 0) return {tracks};
  if (!rowByRow) undoDifferences(launcher, job, records);
  const U64 digest =
      rowByRow ? decodeRowByRow(launcher, job, records, longest) : sortAndStoreRows(launcher, job, records);
  if (job.hitCluster != nullptr) reverseHits(launcher, attached.kept, job.hitCluster);
  return {tracks, digest};
}

}  // namespace tpczip::detail
