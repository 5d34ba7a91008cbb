#include "tpczip/internal/memory_needs.hpp"

#include "coders/coders.hpp"
#include "compress/scratch.hpp"
#include "decompress/scratch.hpp"
#include "execution/back_end.hpp"
#include "filter/scratch.hpp"
#include "finder/finder.hpp"

namespace tpczip::detail {
namespace {

/// What Kokkos Kernels' sort allocates for each cluster: copies, and on a GPU also keys of its own and their copies.
constexpr U64 kLongRowSortBytes = kOnGpu ? 36 : 12;

U32 longestRowOf(U64 clusters, const Usage& usage) {
  // The innermost rows have about twice the mean.
  return usage.longestRow != 0 ? usage.longestRow : static_cast<U32>(clusters * 5 / 2 / kSectorRows);
}

U64 allocated(U64 bytes) { return bytes == 0 ? 0 : Storage<DeviceSpace>::capacityFor(bytes); }

/// Adds what both directions have.
U64 totalOf(PoolSizes pools, const FrameShape& shape, const FrameHeader& header, const Usage& usage, U64 inLongRows) {
  pools.includeFor<Context::LoopScratch>();
  if (usage.ansBytes != 0) ans::includeScratchOfCoders(pools, header, false);
  if (usage.encodesAns) ans::includeScratchOfCoders(pools, header, true);
  const U64 coded = greater(usage.ansBytes, usage.encodesAns ? ans::usualCodedBytes(header) : 0);
  // Kokkos' own buffers, the columns' alignment, and the single-pass scan's tiles, which are tiny for a team of one.
  const bool tinyTiles = !kOnGpu && pools.resources.kernels == Kernels::team;
  const U64 small = (tinyTiles ? 4 * header.nUnattachedClusters : 0) + shape.clusters / 16 + (U64{1} << 20);
  U64 total = allocated(frameBytes(shape)) + allocated(columnBytes(header)) + allocated(coded) +
              kLongRowSortBytes * inLongRows + small;
  for (const std::size_t bytes : pools.bytes) total += allocated(bytes);
  return total;
}

template <class View>
U64 sizeOf(const View& /*view*/, U64 length) {
  return length * sizeof(typename View::value_type);
}

}  // namespace

std::uint64_t frameBytes(const FrameShape& shape) {
  U64 bytes = 0;
  const HostFrame types;
  forEachFrameColumn(shape, [&](const char*, U64 length, const auto& view) { bytes += sizeOf(view, length); }, types);
  return bytes;
}

std::uint64_t columnBytes(const FrameHeader& header) {
  U64 bytes = 0;
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column, const auto& view) { bytes += sizeOf(view, header.count(column.length)); },
                types);
  return bytes;
}

std::uint64_t compressionBytes(const FrameShape& shape, const Usage& usage) {
  // Each size is the largest that it can be: any hit may be attached, and any cluster unattached.
  const U64 tracks = shape.tracks + (usage.findsTracks ? mostChainsIn(shape.clusters) : 0);
  const U64 slots = shape.hits + (usage.findsTracks ? shape.clusters : 0);
  FrameHeader header;
  header.nAttachedClusters = lesser(slots, shape.clusters);
  header.nUnattachedClusters = shape.clusters - header.nAttachedClusters;
  header.nTracks = lesser(tracks, header.nAttachedClusters);
  PoolSizes pools{Resources::of(ExecSpace(), usage.kernels)};
  pools.includeFor<CompressionScratch>(shape, usage.findsTracks);
  if (usage.findsTracks) includeScratchOfFinder(pools, shape.clusters);
  const CompressionScratch::Late late{
      {pools.resources}, tracks, slots, shape.clusters, longestRowOf(shape.clusters, usage)};
  pools.include(late);
  return totalOf(pools, shape, header, usage, late.sort.inLongRows);
}

std::uint64_t decompressionBytes(const FrameHeader& header, const Usage& usage) {
  const U64 clusters = header.nStoredClusters();
  const FrameShape shape{clusters, usage.withTracks ? header.nTracks : 0,
                         usage.withTracks ? header.nAttachedClusters : 0};
  PoolSizes pools{Resources::of(ExecSpace(), usage.kernels)};
  pools.includeFor<DecompressionScratch>(header);
  const DecompressionScratch::Late late{
      {pools.resources}, header.nTracks, header.nAttachedClusters, clusters, longestRowOf(clusters, usage)};
  pools.include(late);
  if (usage.filters) {
    pools.includeFor<FilterScratch>(clusters);
    pools.includeFor<FilterScratch::Late>(clusters,
                                          static_cast<U64>(clamped(header.maxTimeBin, 0, I32{kTimeLimit >> 6})));
  }
  return totalOf(pools, shape, header, usage, late.sort.inLongRows);
}

}  // namespace tpczip::detail
