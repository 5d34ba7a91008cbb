#include "decompress/decompress.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <iomanip>
#include <sstream>

#include "decompress/rows.hpp"
#include "decompress/tracks.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/filters.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip {
namespace {

void checkDigest(std::uint64_t decoded, std::uint64_t stored) {
  if (decoded == stored) return;
  std::ostringstream message;
  message << std::hex << std::setfill('0') << "digest: the decoded clusters give " << std::setw(16) << decoded
          << ", but " << std::setw(16) << stored << " was stored: the frame is damaged";
  detail::failData(message.str());
}

void checkStrays(const char* name, std::uint64_t decoded, std::uint64_t stored) {
  if (decoded == stored) return;
  detail::failData(std::string(name) + ": is " + std::to_string(stored) + ", but decoding gives " +
                   std::to_string(decoded) + ": the frame is damaged");
}

void decompressInto(const ExecSpace& exec, const DeviceCompressedFrame& compressed,
                    const DecompressionSettings& settings, const detail::model::ReachTable& reach, Workspace& workspace,
                    DeviceFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decompress");
  detail::checkSettings(settings);
  const FrameHeader found = detail::decodeFrame({exec, workspace}, compressed, settings.withTracks, reach, frame);
  checkDigest(found.digest, compressed.header.digest);
  checkStrays("nLostClusters", found.nLostClusters, compressed.header.nLostClusters);
  checkStrays("nClampedClusters", found.nClampedClusters, compressed.header.nClampedClusters);
  detail::applyFilters(exec, settings.filters, workspace, frame);
  detail::waitFor(exec, "tpczip::decompress");
}

}  // namespace

detail::UnmanagedView<std::uint32_t> detail::roomForReach(const DeviceCompressedFrame& compressed) {
  if (compressed.reach.size() != reachWordsOf(compressed.header)) return {};
  return compressed.reach;
}

FrameHeader detail::decodeFrame(const Context& context, const DeviceCompressedFrame& compressed, bool withTracks,
                                model::ReachTable reach, DeviceFrame& frame) {
  detail::checkLengths(compressed);
  FrameHeader header = compressed.header;
  const auto scratch = context.scratch<detail::DecompressionScratch>(header);
  const detail::ColumnLayout layout = checkColumns(context, compressed, scratch);
  if (reach.trackStarts.size() == 0) reach.trackStarts = layout.tracks.starts;
  const auto decodeKept = [&](const detail::Segments& kept) {
    const detail::Segments rows{scratch.rowStarts, kSectorRows, header.nUnattachedClusters + kept.total};
    frame.allocate(context.exec(), {rows.total, withTracks ? header.nTracks : 0, withTracks ? kept.total : 0});
    const detail::AttachedPlaces attached = placeAttached(context, compressed, layout.tracks, kept, scratch);
    const auto longestRow =
        static_cast<std::uint32_t>(context.valueOf(layOutRows(context, layout.rows, attached, scratch, frame)));
    const auto late =
        context.scratch<detail::DecompressionScratch::Late>(header.nTracks, kept.total, rows.total, longestRow);
    const detail::model::StrayCounts strays = decodeTracks(context, compressed, attached, rows, reach, late);
    header.digest = context.valueOf(decodeRows(context, compressed, layout.rows, attached, rows, late, frame));
    header.nLostClusters += context.valueOf(strays.lost);
    header.nClampedClusters = context.valueOf(strays.clamped);
    return late.model.strays.keptLengths;
  };
  header.nLostClusters = 0;
  detail::Segments kept = layout.tracks;
  const auto keptLengths = decodeKept(kept);
  // Rows are laid out before the model runs. It rarely fails, and then a second pass leaves out what it lost.
  if (header.nLostClusters != 0) {
    kept = segmentsOf(context, keptLengths, scratch.keptStarts);
    decodeKept(kept);
  }
  frame.solenoidBz = header.solenoidBz;
  frame.maxTimeBin = header.maxTimeBin;
  if (withTracks) restoreTracks(context, compressed, kept, frame);
  return header;
}

void decompress(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                Workspace& workspace, DeviceFrame& frame) {
  decompressInto(exec, compressed, settings, {}, workspace, frame);
}

void decompressAndIndex(const ExecSpace& exec, DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                        Workspace& workspace, DeviceFrame& frame) {
  const detail::model::ReachTable reach{detail::roomForReach(compressed), {}};
  compressed.knowsReach = false;
  decompressInto(exec, compressed, settings, reach, workspace, frame);
  compressed.knowsReach = reach.words.size() != 0;
}

void adoptColumns(const ExecSpace& exec, DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                  Workspace& workspace, DeviceFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::adoptColumns");
  detail::checkSettings(settings);
  const detail::model::ReachTable reach{detail::roomForReach(compressed), {}};
  compressed.knowsReach = false;
  compressed.header = detail::decodeFrame({exec, workspace}, compressed, settings.withTracks, reach, frame);
  compressed.knowsReach = reach.words.size() != 0;
  detail::applyFilters(exec, settings.filters, workspace, frame);
  detail::waitFor(exec, "tpczip::adoptColumns");
}

}  // namespace tpczip
