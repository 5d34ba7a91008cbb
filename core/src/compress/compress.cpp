#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "cluster/truncation.hpp"
#include "compress/fates.hpp"
#include "compress/row_counts.hpp"
#include "compress/rows.hpp"
#include "compress/tracks.hpp"
#include "frame/device_checks.hpp"
#include "support/loops.hpp"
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
  require(settings.model <= TrackModel::o2, "model: must be helix or o2");
  require(settings.o2Variant <= O2Variant::noClamps, "o2Variant: is not one of the three variants");
  require(!isNan(settings.rejectQPtB5) && settings.rejectQPtB5 >= 0, "rejectQPtB5: must be 0 or more");
}

FrameHeader headerOf(const DeviceFrame& frame, const CompressionSettings& settings) {
  FrameHeader header;
  header.solenoidBz = frame.solenoidBz;
  header.maxTimeBin = frame.maxTimeBin;
  header.nCompressionModes = (settings.truncate ? kModeTruncate : 0) | (settings.differences ? kModeDifferences : 0) |
                             (settings.trackModel ? kModeTrackModel : 0);
  if (settings.trackModel)
    header.trackModel = settings.model == TrackModel::o2 ? trackModelOf(settings.o2Variant) : kTrackModel;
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

U64 countCapped(const Launcher& launcher, const Input& input, const U32* fates, Truncation truncation) {
  if (truncation.chargeBits == kAllBits) return 0;
  const Stage stage = launcher.stage("countCapped");
  const U16* const qTot = input.fields.qTot;
  const U16* const qMax = input.fields.qMax;
  // Most frames have none, and looking for one is cheaper than counting.
  const auto isLarge = KOKKOS_LAMBDA(std::size_t at) { return ((qTot[at] > kMostQTot) | (qMax[at] > kMostQMax)) != 0; };
  if (!firstWhere(launcher, "tpczip::countCapped::any", input.clusterCount(), isLarge)) return 0;
  return sumOver(
      launcher, "tpczip::countCapped", input.clusterCount(), KOKKOS_LAMBDA(std::size_t at) {
        return fates[at] == fate::kRejected ? 0U : truncation.cappedCharges(qTot[at], qMax[at]);
      });
}

/// First counts, so that every value can then be written straight to its final place. `trackLengths` and the result are
/// those of `attachClusters` and `encodeTracks`.
const U32* fillColumns(const Launcher& launcher, const Input& input, const CompressionSettings& settings,
                       FrameHeader header, const U32* trackLengths, DeviceCompressedFrame& compressed) {
  const Fates fates = decideRejection(launcher, input, settings, header.solenoidBz);
  if (header.hasO2Model()) disownClamped(launcher, input, header.maxTimeBin, fates.words);
  StoredTracks tracks;
  if (settings.trackModel)
    tracks = attachClusters(launcher, input, orderTracks(launcher, input, fates), trackLengths, fates.words);
  const Segments rows = countUnattached(launcher, input, fates.words);
  header.nTracks = tracks.clusters.count;
  header.nAttachedClusters = tracks.clusters.total;
  header.nUnattachedClusters = rows.total;
  header.nInputClusters = input.clusterCount();
  header.nRejectedClusters = header.nInputClusters - header.nStoredClusters();
  header.nCappedValues = countCapped(launcher, input, fates.words, Truncation::of(settings));
  compressed.allocate(launcher.exec(), header);

  auto* const attached = launcher.scratch<Record>(kLargeScratch, tracks.slots.total + 4);
  compressed.header.digest = encodeRows(launcher, input, fates.words, settings, rows, attached, compressed);
  return encodeTracks(launcher, input, tracks, attached, compressed);
}

}  // namespace
}  // namespace detail

void compress(const ExecSpace& exec, const DeviceFrame& frame, const CompressionSettings& settings,
              Workspace& workspace, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::compress");
  const detail::Launcher launcher(exec, workspace);
  detail::checkCompressionSettings(settings);
  const FrameHeader header = detail::headerOf(frame, settings);
  checkHeader(header);
  const detail::Input input = detail::checkedInput(launcher, frame);

  // Only the model can tell where a step fails. The second pass ends those tracks there, and so meets no failure.
  if (const auto* const lengths = detail::fillColumns(launcher, input, settings, header, nullptr, compressed)) {
    detail::fillColumns(launcher, input, settings, header, lengths, compressed);
  }
  exec.fence("tpczip::compress");
}

}  // namespace tpczip
