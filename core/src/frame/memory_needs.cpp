#include "frame/memory_needs.hpp"

#include "frame/frame_columns.hpp"
#include "support/integers.hpp"
#include "support/workspace_state.hpp"
#include "tpczip/columns.hpp"

namespace tpczip::detail {
namespace {

constexpr U64 kRecordBytes = 16;
/// The records, keys and indices of the portable row sort, with the copies that Kokkos Kernels makes.
constexpr U64 kPortableSortBytes = kRecordBytes + 12 + 12;
constexpr U64 kTrackScratchBytes = 40;
/// Most frames take 4 to 5. Columns that do not compress take their own size.
constexpr U64 kCodedBytesPerCluster = 6;

/// Adds the buffers' slack, the entropy coder's tables, and the histogram and the block that each of its workers holds.
U64 withMargin(U64 bytes, U64 clusters) {
  const U64 workers = lesser<U64>(lesser(ExecSpace().concurrency(), 1024), clusters / 32768 + 1);
  return bytes + bytes / 32 + (U64{8} << 20) + (U64{3} << 20) * workers;
}

template <class View>
U64 bytesOf(const View& /*view*/, U64 length) {
  return length * sizeof(typename View::value_type);
}

}  // namespace

std::uint64_t frameBytes(const FrameShape& shape) {
  U64 bytes = 0;
  const HostFrame types;
  forEachFrameColumn(shape, [&](const char*, U64 length, const auto& view) { bytes += bytesOf(view, length); }, types);
  return bytes;
}

std::uint64_t columnBytes(const FrameHeader& header) {
  U64 bytes = 0;
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column, const auto& view) { bytes += bytesOf(view, header.count(column.length)); },
                types);
  return bytes;
}

std::uint64_t compressionBytes(const FrameShape& shape, Kernels kernels) {
  FrameHeader header;
  header.nAttachedClusters = lesser(shape.hits, shape.clusters);
  header.nUnattachedClusters = shape.clusters - header.nAttachedClusters;
  const U64 coded = kCodedBytesPerCluster * shape.clusters;
  const U64 sort = resolveKernels(kernels) == Kernels::team ? kPortableSortBytes * header.nUnattachedClusters : 0;
  const U64 workspace = sizeof(U32) * shape.clusters + greater(kRecordBytes * shape.hits, coded) +
                        kTrackScratchBytes * shape.tracks + sort;
  return withMargin(frameBytes(shape) + columnBytes(header) + workspace + coded, shape.clusters);
}

std::uint64_t decompressionBytes(const FrameHeader& header, bool withTracks, Kernels kernels) {
  const U64 clusters = header.nStoredClusters();
  const FrameShape shape{clusters, withTracks ? header.nTracks : 0, withTracks ? header.nAttachedClusters : 0};
  // A filter needs a record, a row and a mark for each cluster, which covers what the `host` kernels need.
  const U64 perCluster = (resolveKernels(kernels) == Kernels::team ? kPortableSortBytes : kRecordBytes) + 3;
  return withMargin(frameBytes(shape) + columnBytes(header) + (perCluster + kCodedBytesPerCluster) * clusters,
                    clusters);
}

}  // namespace tpczip::detail
