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

detail::ColumnLayout checkColumns(const detail::Launcher& launcher, const DeviceCompressedFrame& compressed) {
  const detail::Stage stage = launcher.stage("checkColumns");
  detail::checkLengths(compressed);
  return checkedLayout(launcher, compressed);
}

}  // namespace

void decompress(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                Workspace& workspace, DeviceFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decompress");
  const detail::Launcher launcher(exec, workspace);
  const FrameHeader& header = compressed.header;
  detail::checkSettings(settings);
  const detail::ColumnLayout layout = checkColumns(launcher, compressed);
  const detail::AttachedPlaces attached = placeAttached(launcher, compressed, layout.tracks);

  FrameShape shape{header.nStoredClusters()};
  if (settings.withTracks) {
    shape.tracks = header.nTracks;
    shape.hits = header.nAttachedClusters;
  }
  frame.allocate(exec, shape);
  frame.solenoidBz = header.solenoidBz;
  frame.maxTimeBin = header.maxTimeBin;
  checkDigest(decodeRows(launcher, compressed, layout, attached, frame), header.digest);
  if (settings.withTracks) restoreTracks(launcher, compressed, frame);
  detail::applyFilters(exec, settings.filters, workspace, frame);
  exec.fence("tpczip::decompress");
}

}  // namespace tpczip
