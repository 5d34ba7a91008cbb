#pragma once

#include <Kokkos_NestedSort.hpp>
#include <algorithm>

#include "cluster/record.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

inline constexpr int kPositionKeyBits = 40;

/// A cluster's time and pad, arranged so that the numbers are in `order`, which is not none.
KOKKOS_FORCEINLINE_FUNCTION U64 positionKey(SortOrder order, Position position) {
  const U64 time = position.time;
  const U64 pad = position.pad;
  if (order == SortOrder::time) return time << 16 | pad;
  if (order == SortOrder::pad) return pad << 24 | time;
  if (order == SortOrder::zTimePad) return (time >> 3) << 19 | pad << 3 | (time & 7);
  return (pad >> 3) << 27 | time << 3 | (pad & 7);
}

/// Records side by side, in the form that the sorts read.
struct RecordArray {
  UnmanagedView<const Record> records;

  KOKKOS_FORCEINLINE_FUNCTION Record operator[](U32 at) const { return records(at); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position position(U32 at) const {
    return {records(at).time(), records(at).pad()};
  }
};

/// Orders indices into `records`: by position, then canonically, then by tag, then by index.
template <class Records>
struct ComesBefore {
  Records records;
  SortOrder order;

  KOKKOS_FORCEINLINE_FUNCTION static U64 tieKey(const Record& r) {
    return U64{r.sigmaTime()} << 48 | U64{r.sigmaPad()} << 40 | U64{r.qMax()} << 24 | r.qTot() << 8 | r.flags();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U64 key(U32 index) const {
    return positionKey(order, records.position(index));
  }

  KOKKOS_FUNCTION bool operator()(U32 first, U32 second) const {
    if (key(first) != key(second)) return key(first) < key(second);
    const Record a = records[first];
    const Record b = records[second];
    if (tieKey(a) != tieKey(b)) return tieKey(a) < tieKey(b);
    return a.tag != b.tag ? a.tag < b.tag : first < second;
  }
};

struct Ascending {
  KOKKOS_FUNCTION bool operator()(I64 a, I64 b) const { return a < b; }
};

/// For a GPU thread, which has no std::sort. Never quadratic.
template <class T, class Less>
KOKKOS_FUNCTION void heapSort(T* values, U32 count, const Less& less) {
  const auto sink = [&](U32 parent, U32 end, T value) {
    for (U32 child = 2 * parent + 1; child < end; child = 2 * parent + 1) {
      if (child + 1 < end && less(values[child], values[child + 1])) ++child;
      if (!less(value, values[child])) break;
      values[parent] = values[child];
      parent = child;
    }
    values[parent] = value;
  };
  for (U32 parent = count / 2; parent-- > 0;) sink(parent, count, values[parent]);
  for (U32 end = count; end-- > 1;) {
    const T last = values[end];
    values[end] = values[0];
    sink(0, end, last);
  }
}

/// Sorts within one thread. It is not inlined, since its callers are flattened and seldom need it.
template <class T, class Less>
[[gnu::noinline]] KOKKOS_FUNCTION void sortAlone(T* values, U32 count, const Less& less) {
  KOKKOS_IF_ON_HOST((std::sort(values, values + count, less);))
  KOKKOS_IF_ON_DEVICE((heapSort(values, count, less);))
}

/// All threads of the team must call it, and all find the values sorted.
template <class T, class Less>
KOKKOS_FUNCTION void sortInTeam(const Team& team, const UnmanagedView<T>& values, const Less& less) {
  if (!kOnGpu && team.team_size() == 1) return sortAlone(values.data(), lengthOf(values), less);
  Kokkos::Experimental::sort_team(team, values, less);
}

}  // namespace tpczip::detail
