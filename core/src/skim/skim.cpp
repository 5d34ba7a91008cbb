#include "tpczip/internal/skim.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <array>
#include <vector>

#include "decompress/tracks.hpp"
#include "execution/crews.hpp"
#include "recoding/found_clusters.hpp"
#include "skim/drift.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail {
namespace skim {
namespace {

constexpr int kThreadsOfTrack = 32;
constexpr int kTracksOfBatch = 256;
constexpr int kThreadsOfRow = 256;

/// With their margins, and joined where those make them meet.
std::vector<Crossings> windowsInFrame(const FrameSkim& skim) {
  // Far beyond any cluster's reach.
  constexpr I64 kFar = I64{1} << 30;
  const auto start = static_cast<I64>(kCrossingsOfOrbit * skim.firstOrbit);
  const auto inFrame = [&](U64 crossing, I64 margin) {
    return static_cast<I32>(clamped(static_cast<I64>(crossing) + margin - start, -kFar, kFar));
  };
  std::vector<Crossings> windows;
  for (const Window& window : skim.windows) {
    const Crossings next{inFrame(window.first, -I64{skim.marginBack}), inFrame(window.last, skim.marginForward)};
    if (windows.empty() || next.first > windows.back().last) windows.push_back(next);
    windows.back().last = next.last;
  }
  return windows;
}

std::array<RowPlace, kRows> placesOfRows() {
  const auto inCentimetres = [](I32 micrometres) { return static_cast<float>(micrometres / 1e4); };
  std::array<RowPlace, kRows> places{};
  for (U32 row = 0; row < kRows; ++row) {
    places[row] = {inCentimetres(geometry::kRowX[row]), inCentimetres(geometry::kPadWidth[row]),
                   static_cast<float>(geometry::kPadCount[row]) / 2};
  }
  return places;
}

/// There is at least one window. The search has no branch that depends on the cluster.
KOKKOS_FORCEINLINE_FUNCTION bool meetsAny(const Crossings* windows, U32 count, Crossings range) {
  U32 first = 0;
  for (U32 left = count; left > 1; left -= left / 2)
    first += windows[first + left / 2 - 1].last < range.first ? left / 2 : 0;
  return (U32{windows[first].last >= range.first} & U32{windows[first].first <= range.last}) != 0;
}

struct TrackTimes {
  Segments tracks;
  UnmanagedView<const U32> decodedLengths;  ///< Empty if the model has lost no cluster.
  UnmanagedView<const Record> attached;
  UnmanagedView<TimeRange> times;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, U32 track, NothingShared& /*shared*/) const {
    const U32 length = decodedLengths.size() == 0 ? tracks.length(track) : decodedLengths(track);
    const auto hits = slice(attached, tracks.starts(track), length);
    U32 latest = 0;
    U32 mostBeforeEnd = 0;
    crew.each(lengthOf(hits), [&](std::size_t at) {
      latest = greater(latest, hits(at).time());
      mostBeforeEnd = greater(mostBeforeEnd, kTimeLimit - hits(at).time());
    });
    latest = crew.most(latest);
    mostBeforeEnd = crew.most(mostBeforeEnd);
    if (crew.isLeader()) times(track) = {kTimeLimit - mostBeforeEnd, latest};
  }
};

/// For a batch of tracks, since a CPU is slow to change its mode.
struct TrackChoice {
  Drift drift;
  UnmanagedView<const Crossings> windows;
  Segments tracks;
  UnmanagedView<const TimeRange> times;
  UnmanagedView<U32> stays;
  UnmanagedView<U32> lengths;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, U32 batch, NothingShared& /*shared*/) const {
    [[maybe_unused]] const StandardFloatMode mode;
    const U32 first = batch * U32{kTracksOfBatch};
    crew.each(lesser(U32{kTracksOfBatch}, tracks.count - first), [&](std::size_t at) {
      const auto track = static_cast<U32>(first + at);
      const bool meets = meetsAny(windows.data(), lengthOf(windows), drift.ofTrack(times(track)));
      stays(track) = meets ? 1 : 0;
      lengths(track) = meets ? tracks.length(track) : 0;
    });
  }
};

struct RowChoice {
  Drift drift;
  UnmanagedView<const Crossings> windows;
  UnmanagedView<const RowPlace> places;
  recoding::UnattachedRows rows;
  UnmanagedView<U32> allTimes;
  UnmanagedView<U16> allPads;
  UnmanagedView<U8> allStay;
  UnmanagedView<U32> allSources;
  UnmanagedView<U32> lengths;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, U32 row, NothingShared& /*shared*/) const {
    const U32 start = rows.starts(row);
    const U32 count = rows.starts(row + 1) - start;
    const auto times = slice(allTimes, start, count);
    const auto pads = slice(allPads, start, count);
    const auto stay = slice(allStay, start, count);
    const auto sources = slice(allSources, start, count);
    undoSteps(crew, slice(rows.columns.time, start, count), times, kTimeMask);
    undoSteps(crew, slice(rows.columns.pad, start, count), pads, kPadMask);
    if (count != 0) {
      [[maybe_unused]] const StandardFloatMode mode;
      const Drift local = drift;
      const RowPlace place = places(row % kRows);
      const Crossings* const list = windows.data();
      const U32 nWindows = lengthOf(windows);
      crew.each(count, [=](std::size_t at) {
        stay(at) = meetsAny(list, nWindows, local.ofCluster(place, times(at), pads(at))) ? 1 : 0;
      });
    }
    crew.wait();
    const U32 kept = crew.scan(
        count, [=](U32 at) { return U32{stay(at)}; },
        [=](U32 at, U32 before, U32 own) {
          if (own != 0) sources(before) = at;
        });
    if (crew.isLeader()) lengths(row) = kept;
  }

  template <class Crew, class T>
  KOKKOS_FORCEINLINE_FUNCTION void undoSteps(const Crew& crew, UnmanagedView<T> steps, UnmanagedView<T> values,
                                             U32 mask) const {
    const U32 stepMask = rows.stepMask;
    crew.scan(
        lengthOf(steps), [=](U32 at) { return U32{steps(at)}; },
        [=](U32 at, U32 before, U32 own) { values(at) = static_cast<T>(((before & stepMask) + own) & mask); });
  }
};

struct TrackCopy {
  AttachedViews from;
  AttachedViews to;
  Segments tracks;
  Segments kept;  ///< By the old tracks, and so with empty ones.
  UnmanagedView<const U32> newTracks;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, U32 track, NothingShared& /*shared*/) const {
    const U32 length = kept.length(track);
    if (length == 0) return;
    const U32 newTrack = newTracks(track);
    const auto copier = [&](U32 sourceStart, U32 targetStart, U32 count) {
      return [=, &crew](const auto& sourceColumn, const auto& targetColumn) {
        const auto source = slice(sourceColumn, sourceStart, count);
        const auto target = slice(targetColumn, targetStart, count);
        crew.each(count, [=](std::size_t at) { target(at) = source(at); });
      };
    };
    const auto ofClusters = copier(tracks.starts(track), kept.starts(track), length);
    ofClusters(from.fields.qTot, to.fields.qTot);
    ofClusters(from.fields.qMax, to.fields.qMax);
    ofClusters(from.fields.flags, to.fields.flags);
    ofClusters(from.fields.sigmaPad, to.fields.sigmaPad);
    ofClusters(from.fields.sigmaTime, to.fields.sigmaTime);
    const auto ofResiduals = copier(tracks.starts(track) - track, kept.starts(track) - newTrack, length - 1);
    ofResiduals(from.fields.time, to.fields.time);
    ofResiduals(from.fields.pad, to.fields.pad);
    ofResiduals(from.rowDiff, to.rowDiff);
    ofResiduals(from.sectorDiff, to.sectorDiff);
    if (!crew.isLeader()) return;
    to.qPt(newTrack) = from.qPt(track);
    to.firstRow(newTrack) = from.firstRow(track);
    to.firstSector(newTrack) = from.firstSector(track);
    to.firstTime(newTrack) = from.firstTime(track);
    to.firstPad(newTrack) = from.firstPad(track);
    to.nClusters(newTrack) = from.nClusters(track);
  }
};

struct RowCopy {
  recoding::UnattachedRows from;
  recoding::UnattachedRows to;
  UnmanagedView<const U32> times;
  UnmanagedView<const U16> pads;
  UnmanagedView<const U32> sources;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, U32 row, NothingShared& /*shared*/) const {
    const RowCopy local = *this;
    const U32 start = from.starts(row);
    const U32 newStart = to.starts(row);
    crew.each(to.starts(row + 1) - newStart, [&](std::size_t at) {
      const U32 source = start + local.sources(start + at);
      const U32 previous = start + local.sources(start + at - (at != 0 ? 1 : 0));
      const U32 stepMask = at != 0 ? local.from.stepMask : 0;
      const Record record = local.from.columns.loadAttributes(source, 0);
      local.to.columns.store(newStart + at, record.at(local.times(source) - (local.times(previous) & stepMask),
                                                      local.pads(source) - (local.pads(previous) & stepMask)));
    });
  }
};

void chooseTracks(const Context& context, const Drift& drift, const DeviceCompressedFrame& compressed,
                  const Recoding* surveyed, const Segments& tracks, const DecompressionScratch& early,
                  const SkimScratch& scratch) {
  TrackTimes times{tracks, {}, scratch.attached, scratch.trackTimes};
  if (surveyed != nullptr) {
    times.attached = viewAs<const Record>(surveyed->attached.view);
  } else if (context.valueOf(
                 decodeInTrackOrder(context, compressed, tracks, early, scratch.model, scratch.attached).lost) != 0) {
    times.decodedLengths = scratch.model.strays.keptLengths;
  }
  const TimedRegion region = context.region("skimTracks");
  forEachCrew(context, "tpczip::skimTracks::times", tracks.count, kThreadsOfTrack, times);
  forEachCrew(
      context, "tpczip::skimTracks::choose", divideUp(tracks.count, U32{kTracksOfBatch}), kTracksOfBatch,
      TrackChoice{drift, scratch.windows, tracks, scratch.trackTimes, scratch.trackStays, scratch.trackLengths});
}

void chooseClusters(const Context& context, const Drift& drift, const recoding::UnattachedRows& rows,
                    const SkimScratch& scratch) {
  const TimedRegion region = context.region("skimRows");
  context.copyToDevice(viewAs<U8>(scratch.rowPlaces), placesOfRows().data());
  forEachCrew(context, "tpczip::skimRows::choose", kSectorRows, kThreadsOfRow,
              RowChoice{drift, scratch.windows, scratch.rowPlaces, rows, scratch.times, scratch.pads,
                        scratch.clusterStays, scratch.sources, scratch.rowLengths});
}

/// Waits for the counts.
FrameHeader headerOfKept(const Context& context, const FrameHeader& whole, const SkimScratch& scratch) {
  const Scalar tracks = scanLengths(context, scratch.trackStays, scratch.newTracks);
  const Scalar attached = scanLengths(context, scratch.trackLengths, scratch.newTrackStarts);
  const Scalar unattached = scanLengths(context, scratch.rowLengths, scratch.newRowStarts);
  return {.nTracks = context.valueOf(tracks),
          .nAttachedClusters = context.valueOf(attached),
          .nUnattachedClusters = context.valueOf(unattached),
          .nInputClusters = context.valueOf(attached) + context.valueOf(unattached),
          .solenoidBz = whole.solenoidBz,
          .maxTimeBin = whole.maxTimeBin,
          .nCompressionModes = whole.nCompressionModes,
          .trackModel = whole.trackModel,
          .settingsKnown = false};
}

}  // namespace
}  // namespace skim

void skimColumns(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const Recoding* surveyed,
                 const FrameSkim& choice, Workspace& workspace, DeviceCompressedFrame& kept) {
  using namespace skim;
  KOKKOS_ASSERT(&compressed != &kept && !choice.windows.empty());
  const Kokkos::Profiling::ScopedRegion whole("tpczip::skimColumns");
  const Context context(exec, workspace);
  checkLengths(compressed);
  const FrameHeader& header = compressed.header;
  const auto early = context.scratch<DecompressionScratch>(header);
  const ColumnLayout layout = checkColumns(context, compressed, early);
  const std::vector<Crossings> windows = windowsInFrame(choice);
  const auto scratch = context.scratch<SkimScratch>(header, U64{windows.size()}, surveyed == nullptr);
  context.copyToDevice(viewAs<U8>(scratch.windows), windows.data());

  [[maybe_unused]] const StandardFloatMode mode;
  const Drift drift(choice, header.maxTimeBin);
  const recoding::UnattachedRows rows(compressed, layout.rows.starts);
  chooseTracks(context, drift, compressed, surveyed, layout.tracks, early, scratch);
  chooseClusters(context, drift, rows, scratch);

  const TimedRegion region = context.region("copySkimmed");
  kept.allocate(exec, headerOfKept(context, header, scratch));
  forEachCrew(
      context, "tpczip::copySkimmed::tracks", layout.tracks.count, kThreadsOfTrack,
      TrackCopy{attachedOf(compressed), attachedOf(kept), layout.tracks, {scratch.newTrackStarts}, scratch.newTracks});
  forEachCrew(context, "tpczip::copySkimmed::rows", kSectorRows, kThreadsOfRow,
              RowCopy{rows, {kept, scratch.newRowStarts}, scratch.times, scratch.pads, scratch.sources});
  context.copy(viewAs<U8>(kept.nSliceRowClusters), viewAs<const U8>(scratch.rowLengths));
  waitFor(exec, "tpczip::skimColumns");
}

}  // namespace tpczip::detail
