#include "frames.hpp"
#include "sort/bucket_sorter.hpp"
#include "sort/row_sort.hpp"
#include "suite.hpp"
#include "support/loops.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::perf {
namespace {

using detail::Launcher;
using detail::Record;
using detail::Segments;

/// All clusters of a frame, in its order. Each sort gives the indices of each row in the order of time.
struct UnsortedRows {
  Workspace workspace;
  const Record* records = nullptr;
  std::uint32_t* indices = nullptr;
  Segments rows;
  std::uint32_t longest = 0;
};

UnsortedRows unsortedRows(const HostFrame& hostFrame, Kernels kernels) {
  const ExecSpace exec;
  DeviceFrame frame;
  toDevice(exec, hostFrame, frame);
  UnsortedRows input{Workspace(kernels), nullptr, nullptr, {}, 0};
  const Launcher launcher(exec, input.workspace);
  auto* const records = launcher.scratch<Record>("perf::records", frame.time.size());
  Kokkos::parallel_for(
      "perf::records", detail::RangePolicy(exec, 0, frame.time.size()), KOKKOS_LAMBDA(std::uint32_t i) {
        records[i] = Record::of({frame.time(i), frame.pad(i), frame.sigmaTime(i), frame.sigmaPad(i), frame.qMax(i),
                                 frame.qTot(i), frame.flags(i)},
                                i);
      });
  input.records = records;
  input.indices = launcher.scratch<std::uint32_t>("perf::indices", frame.time.size());
  input.rows = detail::segmentsOf(launcher, "perf::rows", frame.nClusters.data(), kSectorRows);
  input.longest = detail::longestSegment(launcher, input.rows);
  return input;
}

void sortPortably(const Launcher& launcher, const UnsortedRows& input) {
  detail::sortRows(launcher, input.rows, input.records, SortOrder::time);
}

/// Sorts each row within one thread: by buckets where the product would, if that is asked for, or else by comparison.
template <bool kBuckets>
void sortRowByRow(const Launcher& launcher, const UnsortedRows& input) {
  const detail::RowBenches benches(launcher, std::min(input.longest, detail::BucketSorter::kLongestRow));
  const Segments rows = input.rows;
  const Record* const records = input.records;
  std::uint32_t* const indices = input.indices;
  detail::forEachTask(
      launcher, "perf::sortRowByRow", rows.count, KOKKOS_LAMBDA(std::uint32_t worker, std::uint32_t row) {
        const std::uint32_t start = rows.starts[row];
        const std::uint32_t count = rows.length(row);
        if (kBuckets && count <= detail::BucketSorter::kLongestRow) {
          const auto bench = benches[worker];
          for (std::uint32_t at = 0; at < count; ++at) bench.unsorted.set(at, records[start + at]);
          bench.sorter.sort(bench.unsorted, count, SortOrder::time, bench.sorted, false);
        } else {
          for (std::uint32_t at = 0; at < count; ++at) indices[start + at] = at;
          detail::sortAlone(indices + start, count,
                            detail::ComesBefore<const Record*>{records + start, SortOrder::time});
        }
      });
}

using Sort = void (*)(const Launcher&, const UnsortedRows&);

Work sortWork(const std::shared_ptr<UnsortedRows>& input, Sort sort) {
  return {input->rows.total, [=, exec = withThreads(1)](Counters&) {
            sort(Launcher(exec, input->workspace), *input);
            exec.fence();
          }};
}

}  // namespace

void addSorts(const Suite& suite) {
  const std::map<std::string, Sort> sorts{{"sorts/kokkos_kernels/", sortPortably},
                                          {"sorts/buckets/", sortRowByRow<true>},
                                          {"sorts/comparison/", sortRowByRow<false>}};
  for (const std::uint64_t copies : suite.options().copies) {
    const auto input =
        lazily([&suite, copies] { return unsortedRows(repeated(suite.base(), copies), suite.options().kernels); });
    for (const auto& sort : sorts) {
      suite.add(sort.first + copiesName(copies) + onThreads(1), [=] { return sortWork(input(), sort.second); });
    }
  }
}

}  // namespace tpczip::perf
