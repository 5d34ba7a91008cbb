#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "cluster/truncation.hpp"
#include "compress/fates.hpp"
#include "compress/row_counts.hpp"
#include "compress/rows.hpp"
#include "compress/tracks.hpp"
#include "frame/device_checks.hpp"
#include "tpczip/codec.hpp"

namespace tpczip {
namespace detail {
namespace {

void checkCompressionSettings(const CompressionSettings& settings) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(ErrorKind::badArgument, message);
  };
  require(settings.chargeBits <= kAllBits, "chargeBits: must be from 0 to 16");
  require(settings.widthBits <= kAllBits, "widthBits: must be from 0 to 16");
  require(settings.sortOrder <= SortOrder::none, "sortOrder: is not one of the five orders");
  require(settings.rejection <= Rejection::B, "rejection: must be none, A or B");
  require(!isNan(settings.rejectQPtB5) && settings.rejectQPtB5 >= 0, "rejectQPtB5: must be 0 or more");
}

FrameHeader headerOf(const DeviceFrame& frame, const CompressionSettings& settings) {
  FrameHeader header;
  header.solenoidBz = frame.solenoidBz;
  header.maxTimeBin = frame.maxTimeBin;
  header.nCompressionModes = (settings.truncate ? kModeTruncate : 0) | (settings.differences ? kModeDifferences : 0) |
                             (settings.trackModel ? kModeTrackModel : 0);
  header.trackModel = settings.trackModel ? kTrackModel : 0;
  header.sortOrder = settings.sortOrder;
  header.rejection = settings.rejection;
  header.rejectQPtB5 = settings.rejectQPtB5;
  header.bitsCharge = settings.chargeBits;
  header.bitsWidth = settings.widthBits;
  return header;
}

Input checkedInput(const Launcher& launcher, const DeviceFrame& frame) {
  const Stage stage = launcher.stage("checkInput");
  checkLengths(frame);
  const FrameShape shape = frame.shape();
  const Segments rows = checkedSegments(launcher, "clusters/nClusters", frame.nClusters, shape.clusters, "clusters");
  const Segments hits = checkedSegments(launcher, "tracks/nHits", frame.nHits, shape.hits, "hits");
  checkBelow(launcher, "clusters/time", frame.time, kTimeLimit, "2^24");
  checkBelow(launcher, "hits/cluster", frame.hitCluster, static_cast<U32>(shape.clusters), "the number of clusters");
  return {fieldsOf(frame),
          rows,
          shape.hasAttachment ? frame.attachment.data() : nullptr,
          hits,
          frame.qPt.data(),
          frame.ok.data(),
          frame.looper.data(),
          frame.hitCluster.data(),
          frame.hitState.data()};
}

}  // namespace
}  // namespace detail

void compress(const ExecSpace& exec, const DeviceFrame& frame, const CompressionSettings& settings,
              Workspace& workspace, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::compress");
  const detail::Launcher launcher(exec, workspace);
  detail::checkCompressionSettings(settings);
  FrameHeader header = detail::headerOf(frame, settings);
  checkHeader(header);
  const detail::Input input = detail::checkedInput(launcher, frame);

  // First count, so that every value can then be written straight to its final place.
  const detail::Fates fates = decideRejection(launcher, input, settings, frame.solenoidBz);
  detail::StoredTracks tracks;
  if (settings.trackModel) tracks = attachClusters(launcher, input, orderTracks(launcher, input, fates), fates.words);
  const detail::Segments rows = countUnattached(launcher, input, fates.words);
  header.nTracks = tracks.clusters.count;
  header.nAttachedClusters = tracks.clusters.total;
  header.nUnattachedClusters = rows.total;
  header.nInputClusters = input.clusterCount();
  header.nRejectedClusters = header.nInputClusters - header.nStoredClusters();
  compressed.allocate(exec, header);

  auto* const attached = launcher.scratch<detail::Record>(detail::kLargeScratch, tracks.slots.total + 4);
  compressed.header.digest = encodeRows(launcher, input, fates.words, settings, rows, attached, compressed);
  encodeTracks(launcher, input, tracks, attached, compressed);
  exec.fence("tpczip::compress");
}

}  // namespace tpczip
