#include "compress/rows.hpp"

#include "cluster/digest.hpp"
#include "cluster/truncation.hpp"
#include "compress/fates.hpp"
#include "sort/bucket_sorter.hpp"
#include "sort/row_sort.hpp"
#include "support/loops.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {
namespace {

/// What both shapes know and do for each cluster.
struct RowEncoding {
  Input input;
  const U32* fates;
  Truncation truncate;
  SortOrder order;  ///< None without differences.
  U32 stepMask;     ///< All ones with differences, else 0.
  Segments rows;
  Record* attached;
  FieldPointers columns;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(std::size_t cluster, U32 place) const {
    return Record::of(truncate(input.fields.fields(cluster)), place);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::size_t index, const Record& record, const Record& previous) const {
    columns.store(index,
                  record.at(record.time() - (previous.time() & stepMask), record.pad() - (previous.pad() & stepMask)));
  }
};

/// The `host` shape: a worker takes a row from the input to the columns while it is in the cache.
struct RowEncodingTask {
  static constexpr U32 kRowsPerTask = 8;
  static constexpr U32 kStrip = 512;

  RowEncoding job;
  RowBenches benches;
  U64* digest;

  KOKKOS_FUNCTION void operator()(U32 worker, U32 task) const {
    const RowBenches::Bench bench = benches[worker];
    alignas(32) U32 strip[4 * kStrip] = {};
    U64 sum = 0;
    for (U32 row = task * kRowsPerTask; row < (task + 1) * kRowsPerTask; ++row) {
      const U32 count = job.rows.length(row);
      sum += distribute(row, bench.unsorted, strip);
      if (job.order == SortOrder::none) {
        write(row, bench.unsorted);
      } else {
        for (std::size_t at = 0; at < count; ++at) bench.unsorted.setTag(at, 0);
        bench.sorter.sort(bench.unsorted, count, job.order, bench.sorted, false);
        write(row, bench.sorted);
      }
    }
    Kokkos::atomic_add(digest, sum);
  }

  /// Which clusters of a strip go where.
  struct Lists {
    U32 attached[kStrip];
    U32 unattached[kStrip];
    std::size_t attachedCount = 0;
    std::size_t unattachedCount = 0;

    /// No branch, since fates are random: the signs of two numbers tell them.
    KOKKOS_FORCEINLINE_FUNCTION Lists(const U32* fates, std::size_t count) {
      TPCZIP_UNROLL(4)
      for (U32 at = 0; at < count; ++at) {
        attached[attachedCount] = unattached[unattachedCount] = at;
        attachedCount += fates[at] / fate::kAttached;
        unattachedCount += (U64{fates[at]} - fate::kUnclaimed - 1) >> 63;
      }
    }
  };

  /// Returns the row's share of the digest. `words` has room for the planes of a strip.
  [[nodiscard]] KOKKOS_FUNCTION U64 distribute(U32 row, Planes unattached, U32* words) const {
    const RowEncoding local = job;
    const U32 place = placeOfSectorRow(row);
    const std::size_t end = local.input.rows.starts[row + 1];
    U64 sum = 0;
    for (std::size_t first = local.input.rows.starts[row]; first < end; first += kStrip) {
      const std::size_t count = lesser<std::size_t>(end - first, kStrip);
      const U32* const fates = local.fates + first;
      const Lists lists(fates, count);

      const Planes planes{words, kStrip};
      alignas(32) U32 stored[kStrip + 8];
      inWholeVectors(0, count, [&](std::size_t at) {
        planes.set(at, local.load(first + at, place));
        stored[at] = fates[at] != fate::kRejected ? ~U32{0} : 0;
      });
      forExactly<8>(count, [&](std::size_t at) { stored[at] = 0; });
      sum += sumOfHashes(planes, divideUp<std::size_t>(count, 8) * 8, row, [&](std::size_t at) { return stored[at]; });

      Record strip[kStrip];
      planes.copyTo(strip, count);
      TPCZIP_UNROLL(4)
      for (std::size_t rank = 0; rank < lists.attachedCount; ++rank) {
        const std::size_t at = lists.attached[rank];
        local.attached[fate::slot(fates[at])] = strip[at];
      }
      TPCZIP_UNROLL(2)
      for (std::size_t rank = 0; rank < lists.unattachedCount; ++rank) {
        const std::size_t at = keptScalar(lists.unattached[rank]);
        for (std::size_t plane = 0; plane < 3; ++plane)
          unattached.words[plane * unattached.stride + rank] = words[plane * kStrip + at];
      }
      unattached = unattached.from(static_cast<std::ptrdiff_t>(lists.unattachedCount));
    }
    return sum;
  }

  KOKKOS_FUNCTION void write(U32 row, const Planes sorted) const {
    const RowEncoding local = job;
    const Planes previous = sorted.from(-1);
    previous.words[0] = previous.words[previous.stride] = 0;
    const std::size_t first = job.rows.starts[row];
    inWholeVectors(0, job.rows.length(row), [&](std::size_t at) { local.store(first + at, sorted[at], previous[at]); });
  }
};

U64 encodeRowByRow(const Launcher& launcher, const RowEncoding& job, U32 longest) {
  const Stage stage = launcher.stage("encodeRows");
  U64* const digest = launcher.zeroedScratch<U64>("digest", 1);

  forEachTask(launcher, "tpczip::encodeRows", kSectorRows / RowEncodingTask::kRowsPerTask,
              RowEncodingTask{job, RowBenches(launcher, longest), digest});
  return launcher.fetch(digest);
}

struct Tally {
  U64 digest;
  U32 unattached;
};

struct AddTallies {
  [[nodiscard]] KOKKOS_FUNCTION static Tally identity() { return {0, 0}; }
  KOKKOS_FUNCTION Tally operator()(const Tally& a, const Tally& b) const {
    return {a.digest + b.digest, a.unattached + b.unattached};
  }
};

/// The `team` shape starts with one compaction over all clusters, so no row's length matters. Returns the digest.
U64 compactUnattached(const Launcher& launcher, const RowEncoding& job, Record* unattached) {
  using Item = ScanItem<Tally, Record, 1>;
  const Stage stage = launcher.stage("compactRows");
  const auto total = singlePassScan(
      "tpczip::compactRows", launcher.exec(), job.input.clusterCount(), AddTallies{},
      KOKKOS_LAMBDA(U64 cluster)->Item {
        const U32 row = job.input.rows.holding(static_cast<U32>(cluster));
        const Record record = job.load(cluster, placeOfSectorRow(row));
        const U32 word = job.fates[cluster];
        if (fate::isAttached(word)) job.attached[fate::slot(word)] = record;
        const bool stays = fate::isUnattached(word);
        return {{word != fate::kRejected ? clusterHash(record, row) : 0, stays ? 1U : 0U}, false, record, {stays}};
      },
      KOKKOS_LAMBDA(U64 /*cluster*/, const ScanPrefix<Tally>& prefix, const Item& item) {
        if (item.flags[0]) unattached[prefix.exclusive.unattached] = item.payload;
      },
      launcher.scanState(), launcher.scanOptions());
  return launcher.fetch(total.data()).digest;
}

void sortAndStore(const Launcher& launcher, const RowEncoding& job, const Record* unattached) {
  const U32* indices = nullptr;
  if (job.order != SortOrder::none) {
    const Stage stage = launcher.stage("sortRows");
    indices = sortRows(launcher, job.rows, unattached, job.order);
  }
  const Stage stage = launcher.stage("storeRows");
  forEach(
      launcher, "tpczip::storeRows", static_cast<U32>(job.rows.total), KOKKOS_LAMBDA(U32 at) {
        const auto sorted = [&](U32 index) { return unattached[indices != nullptr ? indices[index] : index]; };
        const Record record = sorted(at);
        job.store(at, record, at == job.rows.starts[sectorRowAt(record.tag)] ? Record{} : sorted(at - 1));
      });
}

}  // namespace

U64 encodeRows(const Launcher& launcher, const Input& input, const U32* fates, const CompressionSettings& settings,
               const Segments& unattachedRows, Record* attached, const DeviceCompressedFrame& compressed) {
  U32* const counts = compressed.nSliceRowClusters.data();
  forEach(
      launcher, "tpczip::encodeRows::counts", kSectorRows,
      KOKKOS_LAMBDA(U32 row) { counts[row] = unattachedRows.length(row); });
  const RowEncoding job{input,
                        fates,
                        Truncation::of(settings),
                        settings.differences ? settings.sortOrder : SortOrder::none,
                        settings.differences ? ~U32{0} : 0,
                        unattachedRows,
                        attached,
                        unattachedFieldsOf(compressed)};
  if (!launcher.teams()) {
    const U32 longest = longestSegment(launcher, unattachedRows);
    if (longest <= BucketSorter::kLongestRow) return encodeRowByRow(launcher, job, longest);
  }
  auto* const unattached = launcher.scratch<Record>("rowRecords", unattachedRows.total);
  const U64 digest = compactUnattached(launcher, job, unattached);
  sortAndStore(launcher, job, unattached);
  return digest;
}

}  // namespace tpczip::detail
