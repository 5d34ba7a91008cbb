#pragma once

#include "execution/scratch.hpp"

// Both directions sort rows: the `host` kernels one at a time, within their tasks (row_sort_host.hpp), and the `team`
// kernels all at once (row_sort_team.hpp). The order is that of order.hpp.
namespace tpczip::detail {

/// A frame with a longer row takes the `team` kernels for its rows, so that the memory of a worker stays small.
inline constexpr U32 kLongestHostRow = 65535;

inline Kernels rowKernelsFor(Kernels kernels, U32 longestRow) {
  return longestRow > kLongestHostRow ? Kernels::team : kernels;
}

inline constexpr U32 kMostTeamBuckets = 2048;

/// The longest row that fits a team's scratch memory, with 16 bits for each cluster beside the buckets.
inline U32 longestTeamRow() {
  const auto bytes = static_cast<std::size_t>(Kokkos::TeamPolicy<ExecSpace>::scratch_size_max(0));
  // The rest is for alignment and for the team's reductions.
  return static_cast<U32>(lesser<std::size_t>((bytes - sizeof(U32) * kMostTeamBuckets - 4608) / sizeof(U16), 65535));
}

/// The sort's part of a direction's scratch.
struct RowSortScratch {
  /// A worker has this many arrays, each with kSpare more words than a row has clusters.
  static constexpr std::size_t kWorkerArrays = 9;
  static constexpr U32 kSpare = 48;

  U32 longestRow;
  Kernels kernels;
  std::size_t stride;  ///< An odd number of cache lines, so that a worker's arrays fall in different sets.
  U64 inLongRows;      ///< At most this many clusters go to Kokkos Kernels' sort.
  UnmanagedView<U32> workerArrays;
  UnmanagedView<U32> perRow;  ///< Which rows are crowded; then the lengths of the long ones.
  UnmanagedView<U32> longStarts;
  UnmanagedView<I64> longKeys;
  UnmanagedView<U32> longIndices;

  RowSortScratch(ScratchLayout& layout, U64 clusters, U32 longest)
      : longestRow(longest),
        kernels(rowKernelsFor(layout.kernels, longest)),
        stride((divideUp(longest + kSpare, 16U) | 1) * std::size_t{16}),
        inLongRows(kernels == Kernels::team && longest > longestTeamRow() ? clusters : 0),
        workerArrays(layout.buffer<U32>(kernels == Kernels::host ? kWorkerArrays * stride * layout.workers : 0)),
        perRow(layout.buffer<U32>(kSectorRows)),
        longStarts(layout.buffer<U32>(kSectorRows + 1)),
        longKeys(layout.buffer<I64>(inLongRows)),
        longIndices(layout.buffer<U32>(inLongRows)) {}
};

}  // namespace tpczip::detail
