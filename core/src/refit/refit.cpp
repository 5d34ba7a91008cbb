#include "tpczip/refit.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <bit>
#include <cmath>
#include <vector>

#include "frame/device_checks.hpp"
#include "refit/track_fitter.hpp"

namespace tpczip {
namespace detail::refit {
namespace {

/// A row of one sector, in the global frame.
struct RowPlace {
  float x, y;              ///< Of the stored pad 0.
  float stepX, stepY;      ///< For one step of the stored pad.
  float normalX, normalY;  ///< Over the row's pitch.
  float side;
};

std::vector<RowPlace> placeRows() {
  constexpr U32 kSectorsPerSide = kSectors / 2;
  const auto single = [](double value) { return static_cast<float>(value); };
  std::vector<RowPlace> places;
  places.reserve(kSectorRows);
  for (U32 sector = 0; sector < kSectors; ++sector) {
    const double angle = (sector + 0.5) * 2 * kPi / kSectorsPerSide;
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    const double side = sector < kSectorsPerSide ? 1 : -1;
    for (U32 row = 0; row < kRows; ++row) {
      const auto gapAfter = [](U32 at) { return geometry::kRowX[at + 1] - geometry::kRowX[at]; };
      // The larger gap may be one between two stacks.
      const double pitch = lesser(gapAfter(greater(row, 1U) - 1), gapAfter(lesser(row, kRows - 2))) * kCmPerMicrometre;
      const double x = geometry::kRowX[row] * kCmPerMicrometre;
      const double width = side * geometry::kPadWidth[row] * kCmPerMicrometre;
      const double y = -width * (geometry::kPadCount[row] - 1) / 2;
      const double step = width / kPositionSteps;
      places.push_back({single(x * cosine - y * sine), single(x * sine + y * cosine), single(-step * sine),
                        single(step * cosine), single(cosine / pitch), single(sine / pitch), single(side)});
    }
  }
  return places;
}

/// A crew has room for a track of so many blocks. A longer one, which is rare, takes them from the workspace.
constexpr U32 kCrewBlocks = 24;
using CrewBlocks = Kokkos::Array<HitBlock, kCrewBlocks>;

struct RefitScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  U64 tracks;
  U64 clusterGroups;

  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<RowPlace> rowPlaces = buffer<RowPlace>(kSectorRows);
  UnmanagedView<U16> firstRows = buffer<U16>(clusterGroups);
  UnmanagedView<U32> hitStarts = buffer<U32>(tracks + 1);
  UnmanagedView<U32> longLengths = buffer<U32>(tracks);
  UnmanagedView<U32> longStarts = buffer<U32>(tracks + 1);

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 count;

    UnmanagedView<HitBlock> longBlocks = buffer<HitBlock>(count);
  };
};

/// Finds a cluster's row from that of the first cluster in its group, with hardly ever more than a step.
struct RowIndex {
  Segments rows;
  UnmanagedView<U16> firstRows;
  U32 groupBits;

  /// At most 2^14 groups, which stay in the cache, of at least 16 clusters.
  static U32 groupBitsFor(U64 clusters) { return greater(static_cast<U32>(std::bit_width(clusters >> 14)), 4U); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rowOf(U32 cluster) const {
    U32 row = firstRows(cluster >> groupBits);
    row += rows.starts(row + 1) <= cluster ? 1 : 0;
    return rows.starts(row + 1) <= cluster ? rows.holding(cluster) : row;
  }
};

struct Refitting {
  static constexpr U32 kRejectedBits = 0x60;
  /// Each hit lies in another row, and so misses the cache. The hits ahead may be those of the next track.
  static constexpr U32 kHitsAhead = 32;

  UnmanagedView<const U32> time;
  UnmanagedView<const U16> pad;
  UnmanagedView<const U16> qTot;
  UnmanagedView<const U8> ok;
  UnmanagedView<const U32> hitCluster;
  UnmanagedView<const U8> hitState;
  Segments tracks;
  RowIndex index;
  UnmanagedView<const RowPlace> rowPlaces;
  UnmanagedView<const U32> longStarts;
  UnmanagedView<HitBlock> longBlocks;
  TrackFitter fitter;
  UnmanagedView<TrackFit> fits;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 track, CrewBlocks& own) const {
    const U32 first = tracks.starts(track);
    const U32 length = ok(track) != 0 ? tracks.length(track) : 0;
    const U32 blocks = divideUp(length, kBlockHits);
    const Hits<Crew> hits{crew, blocks <= kCrewBlocks ? own.data() : &longBlocks(longStarts(track)), blocks};
    crew.each(blocks * kBlockHits, [&](std::size_t at) {
      const U32 source = first + lesser(static_cast<U32>(at), length - 1);
      prefetchCluster(hitCluster(lesser(source + kHitsAhead, lengthOf(hitCluster) - 1)));
      load(hitCluster(source), at < length && (hitState(source) & kRejectedBits) == 0, hits[at]);
    });
    crew.wait();
    const TrackFit fit = fitter.fit(hits);
    if (crew.isLeader()) fits(track) = fit;
    crew.wait();  // A team's memory may go to its next track.
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetchCluster(U32 cluster) const {
    prefetch(&time(cluster));
    prefetch(&pad(cluster));
    prefetch(&qTot(cluster));
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(U32 cluster, bool isUsed, Hit hit) const {
    const RowPlace& row = rowPlaces(index.rowOf(cluster));
    const auto steps = static_cast<float>(pad(cluster));
    const I32 charge = qTot(cluster);
    hit.x() = row.x + steps * row.stepX;
    hit.y() = row.y + steps * row.stepY;
    hit.time() = static_cast<float>(time(cluster));
    hit.side() = isUsed ? row.side : 0;
    hit.normalX() = static_cast<float>(charge) * row.normalX;
    hit.normalY() = static_cast<float>(charge) * row.normalY;
    hit.charge(plainCharge) = hit.charge(pathCharge) = isUsed ? charge : kNoCharge;
  }
};

void checkArguments(const DeviceFrame& frame, const RefitSettings& settings) {
  if (!std::isfinite(settings.driftSpeed) || settings.driftSpeed <= 0)
    throw Error(ErrorKind::badArgument, "driftSpeed: must be a positive number");
  if (!std::isfinite(settings.vertexZ)) throw Error(ErrorKind::badArgument, "vertexZ: must be a finite number");
  if (!std::isfinite(frame.solenoidBz)) failData("solenoidBz: must be a finite number");
  checkLimits({frame.time.size(), frame.nHits.size(), frame.hitCluster.size()});
  checkLength("clusters/nClusters", frame.nClusters.size(), kSectorRows);
  checkLength("clusters/pad", frame.pad.size(), frame.time.size());
  checkLength("clusters/qTot", frame.qTot.size(), frame.time.size());
  checkLength("tracks/ok", frame.ok.size(), frame.nHits.size());
  checkLength("hits/state", frame.hitState.size(), frame.hitCluster.size());
  if (frame.time.size() == 0) checkLength("hits/cluster", frame.hitCluster.size(), 0);
}

void indexRows(const Context& context, const RowIndex& index) {
  forEach(
      context, "tpczip::refitTracks::rows", lengthOf(index.firstRows), KOKKOS_LAMBDA(std::size_t group) {
        index.firstRows(group) = static_cast<U16>(index.rows.holding(static_cast<U32>(group) << index.groupBits));
      });
}

/// Where the blocks of each track that is too long for a crew lie in the workspace.
Segments placeLongTracks(const Context& context, UnmanagedView<const U32> nHits, const RefitScratch& scratch) {
  const UnmanagedView<U32> lengths = scratch.longLengths;
  forEach(
      context, "tpczip::refitTracks::long", lengthOf(nHits), KOKKOS_LAMBDA(std::size_t track) {
        const U32 blocks = divideUp(nHits(track), kBlockHits);
        lengths(track) = blocks > kCrewBlocks ? blocks : 0;
      });
  return segmentsOf(context, lengths, scratch.longStarts);
}

void fitAll(const Context& context, const DeviceFrame& frame, const RefitSettings& settings,
            UnmanagedView<TrackFit> fits) {
  const TimedRegion region = context.region("refitTracks");
  const U32 clusters = lengthOf(frame.time);
  const U32 groupBits = RowIndex::groupBitsFor(clusters);
  const auto scratch = context.scratch<RefitScratch>(U64{fits.size()}, U64{divideUp(clusters, 1U << groupBits)});
  Checks checks(context);
  const Segments rows = checks.addUp("clusters/nClusters", frame.nClusters, scratch.rowStarts, clusters, "clusters");
  const Segments tracks = checks.addUp("tracks/nHits", frame.nHits, scratch.hitStarts, frame.hitCluster.size(), "hits");
  checks.allBelow("hits/cluster", frame.hitCluster, clusters, "the number of clusters");
  checks.finish();

  static const std::vector<RowPlace> kRowPlaces = placeRows();
  context.copyToDevice(viewAs<U8>(scratch.rowPlaces), kRowPlaces.data());
  const RowIndex index{rows, scratch.firstRows, groupBits};
  indexRows(context, index);
  const Segments longTracks = placeLongTracks(context, frame.nHits, scratch);
  constexpr int kThreadsOnGpu = 32;
  forEachCrew<CrewBlocks>(
      context, "tpczip::refitTracks::fit", tracks.count, kThreadsOnGpu,
      Refitting{frame.time, frame.pad, frame.qTot, frame.ok, frame.hitCluster, frame.hitState, tracks, index,
                scratch.rowPlaces, longTracks.starts, context.scratch<RefitScratch::Late>(longTracks.total).longBlocks,
                TrackFitter{settings, frame.solenoidBz}, fits});
}

}  // namespace
}  // namespace detail::refit

void refitTracks(const ExecSpace& exec, const DeviceFrame& frame, const RefitSettings& settings, Workspace& workspace,
                 DeviceView<TrackFit>& fits) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::refitTracks");
  detail::refit::checkArguments(frame, settings);
  const detail::Context context(exec, workspace);
  if (fits.size() != frame.nHits.size()) {
    fits = DeviceView<TrackFit>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tpczip::refitTracks::fits"),
                                frame.nHits.size());
  }
  detail::refit::fitAll(context, frame, settings, fits);
  detail::waitFor(exec, "tpczip::refitTracks");
}

}  // namespace tpczip
