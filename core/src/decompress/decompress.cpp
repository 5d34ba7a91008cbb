#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <iomanip>
#include <sstream>

#include "decompress/rows.hpp"
#include "filter/filters.hpp"
#include "tpczip/codec.hpp"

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

detail::ColumnLayout checkColumns(const detail::Launcher& launcher, const DeviceCompressedFrame& compressed) {
  const detail::Stage stage = launcher.stage("checkColumns");
  detail::checkLengths(compressed);
  // O2's model takes its times modulo 2^24.
  if (!compressed.header.hasO2Model()) checkTrackTimes(launcher, compressed);
  checkRowTimes(launcher, compressed);
  const detail::ColumnLayout layout = checkedCounts(launcher, compressed);
  checkPlaces(launcher, compressed);
  return layout;
}

/// Gives the header with the digest and the counts that the clusters have.
FrameHeader decodeFrame(const detail::Launcher& launcher, const DeviceCompressedFrame& compressed, bool withTracks,
                        DeviceFrame& frame) {
  FrameHeader header = compressed.header;
  const detail::ColumnLayout layout = checkColumns(launcher, compressed);
  const auto decodeKept = [&](const detail::Segments& kept) {
    const detail::AttachedPlaces attached = placeAttached(launcher, compressed, layout.tracks, kept);
    frame.allocate(launcher.exec(), {header.nUnattachedClusters + kept.total, withTracks ? header.nTracks : 0,
                                     withTracks ? kept.total : 0});
    return decodeRows(launcher, compressed, layout, attached, frame);
  };
  detail::Segments kept = layout.tracks;
  detail::Decoded decoded = decodeKept(kept);
  header.nLostClusters = decoded.tracks.strays.lost;
  // Rows are laid out before the model runs. It rarely fails, and then a second pass leaves out what it lost.
  if (header.nLostClusters != 0) {
    kept = segmentsOf(launcher, "keptClusters", decoded.tracks.keptLengths, kept.count);
    decoded = decodeKept(kept);
  }
  header.nClampedClusters = decoded.tracks.strays.clamped;
  header.digest = decoded.digest;
  frame.solenoidBz = header.solenoidBz;
  frame.maxTimeBin = header.maxTimeBin;
  if (withTracks) restoreTracks(launcher, compressed, kept, frame);
  return header;
}

}  // namespace

void decompress(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                Workspace& workspace, DeviceFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decompress");
  detail::checkSettings(settings);
  const FrameHeader found = decodeFrame({exec, workspace}, compressed, settings.withTracks, frame);
  checkDigest(found.digest, compressed.header.digest);
  checkStrays("nLostClusters", found.nLostClusters, compressed.header.nLostClusters);
  checkStrays("nClampedClusters", found.nClampedClusters, compressed.header.nClampedClusters);
  detail::applyFilters(exec, settings.filters, workspace, frame);
  exec.fence("tpczip::decompress");
}

void adoptColumns(const ExecSpace& exec, DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                  Workspace& workspace, DeviceFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::adoptColumns");
  detail::checkSettings(settings);
  compressed.header = decodeFrame({exec, workspace}, compressed, settings.withTracks, frame);
  detail::applyFilters(exec, settings.filters, workspace, frame);
  exec.fence("tpczip::adoptColumns");
}

}  // namespace tpczip
