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

/// The sort's part of a direction's scratch.
struct RowSortScratch {
  /// A worker has this many arrays, each with kSpare more words than a row has clusters.
  static constexpr std::size_t kWorkerArrays = 9;
  static constexpr U32 kSpare = 48;

  U32 longestRow;
  Kernels kernels;
  std::size_t stride;  ///< An odd number of cache lines, so that a worker's arrays fall in different sets.
  /// So many clusters of crowded rows go to Kokkos Kernels' sort at a time, which bounds what that allocates.
  U64 mostCrowded;
  UnmanagedView<U32> workerArrays;
  UnmanagedView<U64> dealt;
  UnmanagedView<U32> crowdedLengths;
  UnmanagedView<U32> crowdedStarts;
  UnmanagedView<U32> crowdedIndices;

  RowSortScratch(ScratchLayout& layout, U64 clusters, U32 longest)
      : longestRow(longest),
        kernels(rowKernelsFor(layout.kernels, longest)),
        stride((divideUp(longest + kSpare, 16U) | 1) * std::size_t{16}),
        mostCrowded(kernels == Kernels::team ? greater<U64>(longest, clusters / 32) : 0),
        workerArrays(layout.buffer<U32>(kernels == Kernels::host ? kWorkerArrays * stride * layout.workers : 0)),
        dealt(layout.buffer<U64>(kernels == Kernels::team ? clusters : 0)),
        crowdedLengths(layout.buffer<U32>(kSectorRows)),
        crowdedStarts(layout.buffer<U32>(kSectorRows + 1)),
        crowdedIndices(layout.buffer<U32>(mostCrowded)) {}
};

}  // namespace tpczip::detail
