#include "sort/segmented_sort.hpp"

// Slow to compile, so no other file includes it.
#include <KokkosSparse_SortCrs.hpp>

namespace tpczip::detail {

void sortSegments(const Context& context, const Segments& segments, UnmanagedView<I64> keys, I64 keyLimit,
                  UnmanagedView<U32> values) {
  KokkosSparse::sort_crs_matrix(context.exec(), DeviceView<const U32>(slice(segments.starts, 0, segments.count + 1)),
                                DeviceView<I64>(slice(keys, 0, segments.total)),
                                DeviceView<U32>(slice(values, 0, segments.total)), keyLimit);
}

}  // namespace tpczip::detail
