#include "tpczip/internal/memory_needs.hpp"

#include <map>
#include <typeindex>

#include "coders/coders.hpp"
#include "compress/scratch.hpp"
#include "decompress/scratch.hpp"
#include "execution/back_end.hpp"
#include "filter/scratch.hpp"
#include "finder/finder.hpp"
#include "recoding/scratch.hpp"
#include "skim/scratch.hpp"

namespace tpczip::detail {
namespace {

/// What Kokkos Kernels' sort allocates for each cluster: copies, and on a GPU also keys of its own and their copies.
constexpr U64 kCrowdedSortBytes = kOnGpu ? 36 : 12;

U32 longestRowOf(U64 clusters, const Usage& usage) {
  // The innermost rows have about twice the mean.
  return usage.longestRow != 0 ? usage.longestRow : static_cast<U32>(clusters * 5 / 2 / kSectorRows);
}

U64 allocated(U64 bytes) { return bytes == 0 ? 0 : Storage<DeviceSpace>::capacityFor(bytes); }

/// The bytes of a frame's columns, by their type.
class ColumnBytes {
 public:
  explicit ColumnBytes(const FrameShape& shape) {
    const HostFrame types;
    forEachFrameColumn(shape, [&](const char*, U64 length, const auto& view) { add(view, length); }, types);
  }

  explicit ColumnBytes(const FrameHeader& header) {
    const HostCompressedFrame types;
    forEachColumn([&](ColumnInfo column, const auto& view) { add(view, header.count(column.length)); }, types);
  }

  [[nodiscard]] U64 total() const { return total_; }

  [[nodiscard]] U64 allocatedInAll() const {
    U64 all = 0;
    for (const auto& [type, bytes] : byType_) all += allocated(bytes);
    return all;
  }

 private:
  template <class View>
  void add(const View& /*view*/, U64 length) {
    byType_[typeid(typename View::value_type)] += length * sizeof(typename View::value_type);
    total_ += length * sizeof(typename View::value_type);
  }

  std::map<std::type_index, U64> byType_;
  U64 total_ = 0;
};

/// A header does not tell what tracks were found. They seldom take more than a third of O2's unattached clusters.
void includeScratchOfRestoring(PoolSizes& pools, const FrameHeader& header, bool hasFoundTracks) {
  const U64 found = hasFoundTracks ? header.nUnattachedClusters / 3 : 0;
  FrameHeader own = header;
  own.nTracks += found / kClustersPerChain;
  own.nAttachedClusters += found;
  own.nUnattachedClusters -= found;
  pools.includeFor<recoding::ReorderingScratch>(own);
  pools.includeFor<DecompressionScratch>(own);
  pools.includeFor<recoding::TrackScratch>(own.nTracks, own.nAttachedClusters, found, own.nUnattachedClusters);
}

/// Adds what both directions have.
U64 totalOf(PoolSizes pools, const FrameShape& shape, const FrameHeader& header, const Usage& usage, U64 mostCrowded) {
  pools.includeFor<Context::LoopScratch>();
  if (usage.ansBytes != 0) ans::includeScratchOfCoders(pools, header, false);
  if (usage.encodesAns) ans::includeScratchOfCoders(pools, header, true);
  const U64 coded = greater(usage.ansBytes, usage.encodesAns ? ans::usualCodedBytes(header) : 0);
  // Kokkos' own buffers, the columns' alignment, and the single-pass scan's tiles, which are tiny for a team of one.
  const bool tinyTiles = !kOnGpu && pools.resources.kernels == Kernels::team;
  const U64 small = (tinyTiles ? 4 * header.nUnattachedClusters : 0) + shape.clusters / 16 + (U64{1} << 20);
  U64 total = ColumnBytes(shape).allocatedInAll() + ColumnBytes(header).allocatedInAll() + allocated(coded) +
              kCrowdedSortBytes * mostCrowded + small;
  for (const std::size_t bytes : pools.bytes) total += allocated(bytes);
  return total;
}

}  // namespace

std::uint64_t frameBytes(const FrameShape& shape) { return ColumnBytes(shape).total(); }
std::uint64_t columnBytes(const FrameHeader& header) { return ColumnBytes(header).total(); }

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
  return totalOf(pools, shape, header, usage, late.sort.mostCrowded);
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
  if (!header.settingsKnown && usage.encodesAns) {
    pools.includeFor<recoding::RecodingScratch>(header, usage.findsTracks);
    if (usage.findsTracks) includeScratchOfFinder(pools, header.nUnattachedClusters);
  }
  if (!header.settingsKnown && (usage.encodesAns || usage.ansBytes != 0))
    includeScratchOfRestoring(pools, header, usage.findsTracks || usage.ansBytes != 0);
  if (usage.filters) {
    pools.includeFor<FilterScratch>(shape);
    pools.includeFor<FilterScratch::Late>(clusters,
                                          static_cast<U64>(clamped(header.maxTimeBin, 0, I32{kTimeLimit >> 6})));
  }
  return totalOf(pools, shape, header, usage, late.sort.mostCrowded);
}

std::uint64_t recodingBytes(const FrameHeader& header) {
  return allocated(header.nAttachedClusters * sizeof(Record)) + ColumnBytes(header).allocatedInAll() +
         2 * allocated(ans::usualCodedBytes(header));
}

std::uint64_t skimmingBytes(const FrameHeader& header, Kernels kernels) {
  return allocated(bytesOf<skim::SkimScratch>(Resources::of(ExecSpace(), kernels), header, U64{0}, true)) +
         allocated(header.nAttachedClusters * sizeof(Record)) + ColumnBytes(header).allocatedInAll();
}

std::uint64_t restoringBytes(const FrameHeader& header, Kernels kernels) {
  PoolSizes pools{Resources::of(ExecSpace(), kernels)};
  includeScratchOfRestoring(pools, header, true);
  U64 total = 0;
  for (const std::size_t bytes : pools.bytes) total += allocated(bytes);
  return total;
}

}  // namespace tpczip::detail
