#include "sort/segmented_sort.hpp"

// Slow to compile, so no other file includes it.
#include <KokkosSparse_SortCrs.hpp>

namespace tpczip::detail {

void sortSegments(const Launcher& launcher, const Segments& segments, I64* keys, I64 keyLimit, U32* values) {
  KokkosSparse::sort_crs_matrix(launcher.exec(), DeviceView<const U32>(segments.starts, segments.count + 1),
                                DeviceView<I64>(keys, segments.total), DeviceView<U32>(values, segments.total),
                                keyLimit);
}

}  // namespace tpczip::detail
