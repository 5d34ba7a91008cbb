#include "cuda_peers.hpp"
#include "execution/loops.hpp"
#include "frame/field_views.hpp"
#include "frames.hpp"
#include "sort/row_sort_host.hpp"
#include "sort/row_sort_team.hpp"
#include "suite.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::perf {
namespace {

using detail::Context;
using detail::Record;
using detail::Segments;

/// All clusters of a frame, in its order. Each sort gives the indices of each row in the order of time.
struct UnsortedRows {
  Workspace workspace;
  DeviceView<Record> records;
  DeviceView<std::uint32_t> indices;
  DeviceView<std::uint32_t> starts;
  Segments rows{};
  std::uint32_t longest = 0;
  mutable Bytes<DeviceSpace> sortedKeys{}, temporary{};  ///< For CUB.
};

/// For the sort of `kShape`, whichever kernels the suite runs.
template <Kernels kShape>
struct SortScratch : detail::ScratchLayout {
  static constexpr detail::Pool kPool = detail::Pool::late;
  std::uint64_t clusters;
  std::uint32_t longest;

  Kernels shape = kernels = kShape;
  detail::RowSortScratch sort{*this, clusters, longest};
};

UnsortedRows unsortedRows(const HostFrame& hostFrame, Kernels kernels) {
  const ExecSpace exec;
  DeviceFrame frame;
  toDevice(exec, hostFrame, frame);
  const DeviceView<Record> records("perf::records", frame.time.size());
  UnsortedRows input{Workspace(kernels), records, DeviceView<std::uint32_t>("perf::indices", records.size()),
                     DeviceView<std::uint32_t>("perf::starts", kSectorRows + 1)};
  const Context context(exec, input.workspace);
  const detail::FieldViews fields = detail::fieldsOf(frame);
  Kokkos::parallel_for(
      "perf::records", detail::RangePolicy(exec, 0, records.size()),
      KOKKOS_LAMBDA(std::uint32_t i) { records(i) = fields.load(i); });
  input.rows = detail::segmentsOf(context, frame.nClusters, input.starts);
  input.longest = static_cast<std::uint32_t>(context.valueOf(detail::largestOf(context, frame.nClusters)));
  return input;
}

void sortInTeams(const Context& context, const UnsortedRows& input) {
  const auto scratch = context.scratch<SortScratch<Kernels::team>>(input.rows.total, input.longest);
  detail::sortRowsInTeams(context, input.rows, detail::RecordArray{input.records}, SortOrder::time, scratch.sort,
                          input.indices);
}

struct PeerScratch : detail::ScratchLayout {
  static constexpr detail::Pool kPool = detail::Pool::late;
  std::uint64_t clusters;

  detail::UnmanagedView<std::int64_t> keys = buffer<std::int64_t>(clusters);
  detail::UnmanagedView<std::uint32_t> indices = buffer<std::uint32_t>(clusters);
};

/// As if all rows were crowded, and could go at once.
void sortWithKokkosKernels(const Context& context, const UnsortedRows& input) {
  const auto scratch = context.scratch<PeerScratch>(input.rows.total);
  const detail::ComesBefore<detail::RecordArray> less{{input.records}, SortOrder::time};
  detail::sortRowsWithKokkosKernels(context, input.rows, input.rows, less, scratch.keys, scratch.indices,
                                    input.indices);
}

#ifdef KOKKOS_ENABLE_CUDA
/// It makes the keys as the others do, but settles no ties.
void sortKeysWithCub(const Context& context, const UnsortedRows& input) {
  const auto scratch = context.scratch<PeerScratch>(input.rows.total);
  const detail::ComesBefore<detail::RecordArray> less{{input.records}, SortOrder::time};
  const KeysAndIndices from{scratch.keys, scratch.indices};
  Kokkos::parallel_for(
      "perf::keys", detail::RangePolicy(context.exec(), 0, from.keys.size()), KOKKOS_LAMBDA(std::uint32_t at) {
        from.keys(at) = static_cast<std::int64_t>(less.key(at));
        from.indices(at) = at;
      });
  input.sortedKeys.allocate(context.exec(), from.keys.size() * sizeof(std::int64_t));
  sortWithCub(context.exec(), input.starts, from, {detail::viewAs<std::int64_t>(input.sortedKeys.view), input.indices},
              input.temporary);
}
#endif

#ifndef TPCZIP_GPU
/// Sorts a row within one thread: by the product's network where that would, if it is asked for, or else by comparison.
struct RowTask {
  bool byNetwork;
  detail::RowSortScratch scratch;
  Segments rows;
  detail::RecordArray records;
  detail::UnmanagedView<std::uint32_t> indices;

  template <class W>
  KOKKOS_FUNCTION void run(std::uint32_t worker, std::uint32_t row) const {
    const std::uint32_t start = rows.starts(row);
    const std::uint32_t count = rows.length(row);
    if (byNetwork && count <= detail::kLongestHostRow) {
      const detail::WorkerRow<W> own(scratch, worker);
      for (std::uint32_t at = 0; at < count; ++at) own.unsorted[at] = records[start + at];
      own.sort(count, 0, SortOrder::time, [](std::size_t) {});
    } else {
      for (std::uint32_t at = start; at < start + count; ++at) indices(at) = at;
      detail::sortAlone(indices.data() + start, count,
                        detail::ComesBefore<detail::RecordArray>{records, SortOrder::time});
    }
  }
};

template <bool kByNetwork>
void sortRowByRow(const Context& context, const UnsortedRows& input) {
  const auto scratch =
      context.scratch<SortScratch<Kernels::host>>(input.rows.total, std::min(input.longest, detail::kLongestHostRow));
  detail::forEachTaskWithVectors(context, "perf::sortRowByRow", input.rows.count,
                                 RowTask{kByNetwork, scratch.sort, input.rows, {input.records}, input.indices});
}
#endif

using Sort = void (*)(const Context&, const UnsortedRows&);

Work sortWork(const std::shared_ptr<UnsortedRows>& input, Sort sort) {
  return {input->rows.total, [=, exec = withThreads(1)](Counters&) {
            sort(Context(exec, input->workspace), *input);
            exec.fence();
          }};
}

}  // namespace

void addSorts(const Suite& suite) {
  std::map<std::string, Sort> sorts{{"sorts/kokkos_kernels/", sortWithKokkosKernels}, {"sorts/team/", sortInTeams}};
#ifdef KOKKOS_ENABLE_CUDA
  sorts["sorts/cub/"] = sortKeysWithCub;
#endif
#ifndef TPCZIP_GPU
  sorts["sorts/network/"] = sortRowByRow<true>;
  sorts["sorts/comparison/"] = sortRowByRow<false>;
#endif
  for (const std::uint64_t copies : suite.options().copies) {
    const auto input =
        lazily([&suite, copies] { return unsortedRows(repeated(suite.base(), copies), suite.options().kernels); });
    for (const auto& sort : sorts) {
      suite.add(sort.first + copiesName(copies) + onThreads(1), [=] { return sortWork(input(), sort.second); });
    }
  }
}

}  // namespace tpczip::perf
