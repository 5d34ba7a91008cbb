// What a GPU needs of the `team` shape, checked on any back end.

#include <map>

#include "allocations.hpp"
#include "execution/context.hpp"
#include "frames.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

/// Counts the launches of `parallel_for` by their labels while it lives.
class Launches {
 public:
  Launches() {
    counts.clear();
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
        [](const char* label, std::uint32_t, std::uint64_t*) { ++counts[label]; });
  }
  Launches(const Launches&) = delete;
  Launches& operator=(const Launches&) = delete;
  ~Launches() { Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr); }

  static inline std::map<std::string, int> counts;
};

/// Rows of equal length, but for one that has `longest`, with clusters anywhere in a frame of 2.8 ms. Every fourth
/// cluster of the other rows is on a track that crosses them all.
HostFrame longFrame(std::uint32_t seed, std::uint32_t clusters, std::uint32_t longest) {
  constexpr std::uint32_t kLongRow = kSectorRows - 1;
  const std::uint32_t usual = (clusters - longest) / kLongRow;
  const std::uint32_t tracksInSector = usual / 4;
  const std::uint32_t tracks = (kSectors - 1) * tracksInSector;
  HostFrame frame;
  frame.allocate(ExecSpace(), {std::uint64_t{usual} * kLongRow + longest, tracks, std::uint64_t{tracks} * kRows});
  frame.solenoidBz = -5;
  frame.maxTimeBin = 14'257;
  std::fill_n(frame.nClusters.data(), kSectorRows, usual);
  frame.nClusters(kLongRow) = longest;
  // Tests are not optimised, and Views would then take longer than the codec.
  std::uint32_t* const times = frame.time.data();
  std::uint16_t* const pads = frame.pad.data();
  const std::size_t count = frame.time.size();
  std::uint64_t random = seed;
  for (std::size_t at = 0; at < count; ++at) {
    random = random * 6364136223846793005 + 1442695040888963407;
    times[at] = static_cast<std::uint32_t>(random >> 32) % (14'000 * 64);
    pads[at] = static_cast<std::uint16_t>(random >> 20 & 4095);
  }
  std::fill_n(frame.sigmaTime.data(), count, 20);
  std::fill_n(frame.sigmaPad.data(), count, 20);
  std::fill_n(frame.flags.data(), count, 0);
  std::copy_n(pads, count, frame.qTot.data());
  std::fill_n(frame.qMax.data(), count, 12);
  std::fill_n(frame.qPt.data(), tracks, 1);
  std::fill_n(frame.ok.data(), tracks, 1);
  std::fill_n(frame.looper.data(), tracks, 0);
  std::fill_n(frame.nHits.data(), tracks, kRows);
  std::fill_n(frame.hitState.data(), frame.hitState.size(), 0);
  std::uint32_t* hit = frame.hitCluster.data();
  for (std::uint32_t track = 0; track < tracks; ++track) {
    const std::uint32_t first = track / tracksInSector * kRows * usual + track % tracksInSector * 4;
    for (std::uint32_t row = kRows; row-- > 0; ++hit) {
      *hit = first + row * usual;
      times[*hit] = times[first];
      pads[*hit] = pads[first];
    }
  }
  return frame;
}

int smallestTeamOf(Workspace& workspace) { return detail::Context(ExecSpace(), workspace).smallestTeam(); }

TEST(FullFrame, LargeSecondFrameAllocatesNothingAndAsksForNoTeamOfOne) {
  constexpr std::uint32_t kClusters = 20'000'000;
  RoundTrips trips{Workspace(Kernels::team)};
  trips.take(longFrame(1, kClusters, 4'000), lossless());
  const HostFrame second = longFrame(2, kClusters, 40'000);
  const Allocations counting;
  const Launches launches;
  trips.take(second, lossless());

  EXPECT_THAT(Allocations::labels, testing::IsEmpty());
  EXPECT_GE(smallestTeamOf(trips.workspace), 32);
  EXPECT_EQ(trips.output.time.size(), second.time.size());
  EXPECT_GT(trips.columns.header.nAttachedClusters, kClusters / 5);
  // The encoder's three passes; and the decoder's rows and tracks, and then its clusters.
  EXPECT_EQ(Launches::counts["tpczip::ans::encode"], 3);
  EXPECT_EQ(Launches::counts["tpczip::ans::decode"], 2);
}

TEST(FullFrame, OnlyTheHostShapeAsksForTeamsOfOneUnderAnySettings) {
  const HostFrame frame = simulatedFrame(1, 5'000);
  DecompressionSettings back;
  back.filters.noiseBursts = true;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    RoundTrips trips{Workspace(kernels)};
    trips.take(frame, lossy({.findTracks = true}), back);
    trips.take(frame, lossy({.model = TrackModel::o2}), {.withTracks = true, .filters = {}});
    EXPECT_EQ(smallestTeamOf(trips.workspace) < 32, kernels == Kernels::host);
  }
}

}  // namespace
}  // namespace tpczip::test
