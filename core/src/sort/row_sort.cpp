#include "sort/row_sort.hpp"

#include "sort/order.hpp"
#include "sort/segmented_sort.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {

const U32* sortRows(const Launcher& launcher, const Segments& rows, const Record* records, SortOrder order) {
  // With 48 bits a row's number still fits beside the key, so Kokkos Kernels can sort all rows at once on a GPU.
  constexpr I64 kKeyLimit = I64{1} << 48;
  const auto count = static_cast<U32>(rows.total);
  I64* const keys = launcher.scratch<I64>("sortKeys", count);
  U32* const indices = launcher.scratch<U32>("sortIndices", count);
  forEach(
      launcher, "tpczip::sortRows::keys", count, KOKKOS_LAMBDA(std::size_t index) {
        keys[index] = static_cast<I64>(positionKey(order, records[index]) << 8 | records[index].sigmaTime());
        indices[index] = static_cast<U32>(index);
      });
  sortSegments(launcher, rows, keys, kKeyLimit, indices);
  forEach(
      launcher, "tpczip::sortRows::ties", count, KOKKOS_LAMBDA(U32 begin) {
        if (begin + 1 == count || keys[begin + 1] != keys[begin]) return;
        const U32 row = rows.holding(begin);
        if (begin != rows.starts[row] && keys[begin - 1] == keys[begin]) return;
        U32 end = begin + 1;
        while (end < rows.starts[row + 1] && keys[end] == keys[begin]) ++end;
        sortAlone(indices + begin, end - begin, ComesBefore<const Record*>{records, order});
      });
  return indices;
}

}  // namespace tpczip::detail
