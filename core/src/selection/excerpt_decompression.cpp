#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <numeric>

#include "decompress/decompress.hpp"
#include "recoding/directions.hpp"
#include "recoding/restore.hpp"
#include "selection/excerpt.hpp"
#include "tpczip/internal/filters.hpp"

namespace tpczip::detail {
namespace {

/// Gives the tracks of a recoded frame's excerpt O2's order and numbers. Returns the counts of those that are O2's.
FrameHeader putInO2sOrder(const Context& context, const Excerpt& excerpt, const DeviceCompressedFrame& columns,
                          ExcerptTracks& tracks) {
  const FrameHeader& ofO2 = *excerpt.ofO2;
  const U64 foundClusters = excerpt.header.nAttachedClusters - ofO2.nAttachedClusters;
  const std::vector<U32> indexInO2 = recoding::unpackDirections(excerpt.directions, ofO2, foundClusters).order;
  const ExcerptTracks stored = tracks;
  std::vector<U32> sources(std::ranges::lower_bound(stored.numbers, ofO2.nTracks) - stored.numbers.begin());
  std::iota(sources.begin(), sources.end(), 0);
  std::ranges::sort(sources, {}, [&](U32 track) { return indexInO2[stored.numbers[track]]; });
  const std::vector<U16> lengths = context.vectorOf(columns.nTrackClusters);
  FrameHeader counts{.nTracks = sources.size()};
  std::vector<U32> order(sources.size());
  for (U32 track = 0; track < sources.size(); ++track) {
    order[sources[track]] = track;
    tracks.numbers[track] = indexInO2[stored.numbers[sources[track]]];
    tracks.starts[track] = stored.starts[sources[track]];
    counts.nAttachedClusters += lengths[track];
  }
  recoding::reorderTracks(context, counts, order, columns);
  return counts;
}

/// Decodes the excerpt's columns, and throws unless their tracks go where the index says, and have its sums.
void decodeAgainstReach(const Context& context, const Excerpt& excerpt, const DeviceCompressedFrame& columns,
                        const std::vector<U32>& trackStarts, bool withTracks, DeviceFrame& frame) {
  const std::size_t words = excerpt.reach.size();
  const DeviceView<U32> memory(
      Kokkos::view_alloc(context.exec(), Kokkos::WithoutInitializing, "tpczip::excerpt::reach"),
      words + trackStarts.size());
  const UnmanagedView<U32> starts = slice(memory, words, trackStarts.size());
  context.copyToDevice(viewAs<U8>(starts), trackStarts.data());
  decodeFrame(context, columns, withTracks, {slice(memory, 0, words), starts}, frame);
  const std::vector<U32> found = context.vectorOf(slice(memory, 0, words));
  for (const U32 block : excerpt.wanted) {
    if (!std::ranges::equal(excerpt.entryOf(block), std::span(found).subspan(block * kReachWords, kReachWords)))
      failReach(block);
  }
}

}  // namespace

void decompressExcerpt(const ExecSpace& exec, const Excerpt& excerpt, const DeviceView<const U8>& coded,
                       const DecompressionSettings& settings, Workspace& workspace, DeviceCompressedFrame& columns,
                       DeviceFrame& frame, std::vector<U32>& tracks) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decompressExcerpt");
  checkSettings(settings);
  ExcerptTracks decoded = decodeExcerpt({exec, workspace}, excerpt, coded, columns);
  const bool hasO2sTracks = excerpt.ofO2 && settings.withTracks;
  const FrameHeader counts = hasO2sTracks ? putInO2sOrder({exec, workspace}, excerpt, columns, decoded) : FrameHeader{};
  decodeAgainstReach({exec, workspace}, excerpt, columns, decoded.starts, settings.withTracks, frame);
  if (hasO2sTracks) recoding::dropFoundTracks(counts, frame);
  applyFilters(exec, settings.filters, workspace, frame, nullptr, &tracks);
  for (U32& track : tracks) track = decoded.numbers[track];
}

}  // namespace tpczip::detail
