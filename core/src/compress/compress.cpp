#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "compress/attach.hpp"
#include "compress/rows.hpp"
#include "compress/tracks.hpp"
#include "execution/loops.hpp"
#include "finder/finder.hpp"
#include "frame/device_checks.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/discarding.hpp"
#include "tpczip/internal/setting_names.hpp"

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
  require(static_cast<U32>(settings.model) < kTrackModelNames.size(), "model: is not one of the track models");
  require(settings.o2Variant <= O2Variant::noClamps, "o2Variant: is not one of the three variants");
  require(!isNan(settings.rejectQPtB5) && settings.rejectQPtB5 >= 0, "rejectQPtB5: must be 0 or more");
}

FrameHeader headerOf(const DeviceFrame& frame, const CompressionSettings& settings) {
  FrameHeader header;
  header.solenoidBz = frame.solenoidBz;
  header.maxTimeBin = frame.maxTimeBin;
  header.nCompressionModes = (settings.truncate ? kModeTruncate : 0) | (settings.differences ? kModeDifferences : 0) |
                             (settings.trackModel ? kModeTrackModel : 0);
  header.trackModel = model::idFor(settings);
  header.sortOrder = settings.sortOrder;
  header.rejection = settings.rejection;
  header.rejectQPtB5 = settings.rejectQPtB5;
  header.bitsCharge = settings.chargeBits;
  header.bitsWidth = settings.widthBits;
  return header;
}

Input checkedInput(const Context& context, const DeviceFrame& frame, const CompressionScratch& scratch) {
  const TimedRegion region = context.region("checkInput");
  const FrameShape shape = frame.shape();
  Checks checks(context);
  const Segments rows =
      checks.addUp("clusters/nClusters", frame.nClusters, scratch.inputRowStarts, shape.clusters, "clusters");
  const Segments hits = checks.addUp("tracks/nHits", frame.nHits, scratch.hitStarts, shape.hits, "hits");
  checks.allBelow("clusters/time", frame.time, kTimeLimit, "2^24");
  checks.allBelow("hits/cluster", frame.hitCluster, static_cast<U32>(shape.clusters), "the number of clusters");
  checks.finish();
  return {fieldsOf(frame), rows,         frame.attachment, hits,          frame.qPt,
          frame.ok,        frame.looper, frame.hitCluster, frame.hitState};
}

/// Most frames have no charge that truncation could cap, and looking for one is cheaper than counting.
Scalar findLargeCharge(const Context& context, const FieldViews& fields, Truncation truncation) {
  const TimedRegion region = context.region("countCapped");
  return firstWhere(
      context, "tpczip::countCapped::any", truncation.chargeBits == kAllBits ? 0 : lengthOf(fields.qTot),
      KOKKOS_LAMBDA(std::size_t at) {
        return static_cast<U16>(U16{fields.qTot(at) > U16{kMostQTot}} | U16{fields.qMax(at) > U16{kMostQMax}});
      });
}

Scalar countCapped(const Context& context, const FieldViews& fields, UnmanagedView<const U32> statuses,
                   Truncation truncation) {
  const TimedRegion region = context.region("countCapped");
  return sumOver(
      context, "tpczip::countCapped", lengthOf(statuses), KOKKOS_LAMBDA(std::size_t at) {
        return statuses(at) == status::kRejected ? 0U : truncation.cappedCharges(fields.qTot(at), fields.qMax(at));
      });
}

/// The stages in their order. The host waits for three copies of their Scalars: the checks' verdicts, the counts, and
/// the digest. The `team` sort adds a fourth.
struct Compression {
  const Context& context;
  const CompressionSettings& settings;
  const CompressionScratch& scratch;
  Input input;
  bool hasLargeCharge;
  bool discards;

  [[nodiscard]] FoundTracks attachAll(const TrackOrder& order, UnmanagedView<const U32> mostLengths,
                                      const FrameHeader& header, const Scalar& zero) const {
    if (!settings.trackModel) return {zero, {zero, zero}};
    if (!settings.findTracks) return {zero, attachClusters(context, input, order, mostLengths, scratch)};
    // A second pass must find the same tracks, so it ends them only afterwards. The finder overwrites `mostLengths`.
    const auto kept = slice(scratch.keptLengths, 0, mostLengths.size());
    context.copy(viewAs<U8>(kept), viewAs<const U8>(mostLengths));
    const AttachedCounts byTracker = attachClusters(context, input, order, {}, scratch);
    FoundTracks found = findTracks(context, input, header, order.count, byTracker, scratch);
    if (kept.size() != 0) found.attached.clusters = shortenTracks(context, kept, scratch);
    return found;
  }

  /// Decides what becomes of each cluster, and puts the counts into the header.
  CompressionScratch::Late count(UnmanagedView<const U32> mostLengths, FrameHeader& header) const {
    Checks checks(context);
    const Statuses statuses = decideRejection(context, input, settings, header.solenoidBz, scratch, checks);
    if (header.hasO2Model()) disownClamped(context, input, header.maxTimeBin, scratch);
    const Scalar zero = context.newScalar();
    const TrackOrder order =
        settings.trackModel ? orderTracks(context, input, statuses, scratch) : TrackOrder{{}, zero};
    const auto [found, attached] = attachAll(order, mostLengths, header, zero);
    countUnattached(context, input, statuses.words, scratch.rowLengths);
    const Scalar unattached = scanLengths(context, scratch.rowLengths, scratch.rowStarts);
    const Scalar longestRow = largestOf(context, scratch.rowLengths);
    const Scalar capped =
        hasLargeCharge ? countCapped(context, input.fields, statuses.words, Truncation::of(settings)) : zero;
    checks.finish();

    header.nFoundTracks = context.valueOf(found);
    header.nTracks = context.valueOf(order.count) + header.nFoundTracks;
    header.nAttachedClusters = context.valueOf(attached.clusters);
    header.nUnattachedClusters = context.valueOf(unattached);
    header.nInputClusters = input.clusterCount();
    header.nRejectedClusters = header.nInputClusters - header.nStoredClusters();
    header.nCappedValues = context.valueOf(capped);
    return context.scratch<CompressionScratch::Late>(header.nTracks, context.valueOf(attached.slots),
                                                     header.nUnattachedClusters,
                                                     static_cast<U32>(context.valueOf(longestRow)));
  }

  /// First counts, so that every value can then be written straight to its final place. If the model loses a cluster,
  /// it gives the `mostLengths` with which it does not.
  UnmanagedView<const U32> fillColumns(UnmanagedView<const U32> mostLengths, FrameHeader header,
                                       DeviceCompressedFrame& compressed) const {
    const CompressionScratch::Late late = count(mostLengths, header);
    // O2's model may need a second pass.
    const bool discardsInput = discards && !header.hasO2Model();
    if (discardsInput) discard(context.exec(), input.attachment, input.hitCluster, input.hitState);
    compressed.allocate(context.exec(), header);
    const Scalar digest = encodeRows(context, input, settings, scratch, late, compressed);
    if (const FieldViews& all = input.fields; discardsInput) {
      discard(context.exec(), all.time, all.pad, all.sigmaTime, all.sigmaPad, all.qMax, all.qTot, all.flags,
              scratch.statuses);
    }
    const model::StrayCounts strays = encodeTracks(context, input, scratch, late, compressed);
    if (discards) discard(context.exec(), late.attached);
    compressed.header.digest = context.valueOf(digest);
    compressed.knowsReach = true;
    return slice(late.model.strays.keptLengths, 0, context.valueOf(strays.lost) != 0 ? header.nTracks : 0);
  }
};

void compressFrame(const ExecSpace& exec, const DeviceFrame& frame, const CompressionSettings& settings, bool discards,
                   Workspace& workspace, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::compress");
  const Context context(exec, workspace);
  checkCompressionSettings(settings);
  const FrameHeader header = headerOf(frame, settings);
  checkHeader(header);
  checkLengths(frame);
  const auto scratch = context.scratch<CompressionScratch>(frame.shape(), settings.findTracks);
  const Scalar largeCharge = findLargeCharge(context, fieldsOf(frame), Truncation::of(settings));
  const Compression compression{
      context, settings, scratch, checkedInput(context, frame, scratch), foundIndex(context, largeCharge).has_value(),
      discards};

  // Only the model can tell where a step fails. The second pass ends those tracks there, and so meets no failure.
  const auto mostLengths = compression.fillColumns({}, header, compressed);
  if (mostLengths.size() != 0) compression.fillColumns(mostLengths, header, compressed);
  waitFor(exec, "tpczip::compress");
}

}  // namespace

void compressAndDiscard(const ExecSpace& exec, DeviceFrame& frame, const CompressionSettings& settings,
                        Workspace& workspace, DeviceCompressedFrame& compressed) {
  compressFrame(exec, frame, settings, true, workspace, compressed);
}

}  // namespace detail

void compress(const ExecSpace& exec, const DeviceFrame& frame, const CompressionSettings& settings,
              Workspace& workspace, DeviceCompressedFrame& compressed) {
  detail::compressFrame(exec, frame, settings, false, workspace, compressed);
}

}  // namespace tpczip
