#include <algorithm>

#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::test {
namespace {

using testing::ElementsAre;

constexpr CompressionSettings kFinding = lossy({.findTracks = true});

double bytesOf(const HostCompressedFrame& columns) { return static_cast<double>(ansEncoded(columns).size()); }

/// Its clusters lie a little off a line from the beam along the sector's middle.
void addStraightTrack(FrameBuilder& frame, std::uint32_t sector, std::uint32_t firstRow, std::uint32_t endRow) {
  for (std::uint32_t row = firstRow; row < endRow; ++row)
    frame.add(clusterAt(sector, row, 64000 - 70 * row + row * 7 % 13, 32 * geometry::kPadCount[row] + row * 5 % 11));
}

/// Beside a tracker's track, a found one need only pay for itself.
FrameBuilder withOneTrack() {
  FrameBuilder frame;
  frame.addTrack({clusterAt(30, 0, 0, 0)}, 0);
  return frame;
}

TEST(Finder, KeepsNoTrackThatCannotRepayBeingTheFirst) {
  FrameBuilder frame;
  addStraightTrack(frame, 4, 0, 50);
  EXPECT_EQ(compressed(frame.build(), kFinding).header.nTracks, 0U);
}

TEST(Finder, LeavesAPulserOnOnePadARowAlone) {
  FrameBuilder frame;
  for (std::uint32_t row = 0; row < kSectorRows; ++row) frame.add(clusterAt(row / kRows, row % kRows, 6400, 640));
  EXPECT_EQ(compressed(frame.build(), kFinding).header.nTracks, 0U);
}

TEST(Finder, LinksATrackOverAGapAndLeavesALoneCluster) {
  FrameBuilder frame = withOneTrack();
  addStraightTrack(frame, 4, 0, 25);
  addStraightTrack(frame, 4, 35, 60);
  frame.add(clusterAt(4, 30, 90000, 500));
  const auto columns = expectRoundTrip(frame.build(), kFinding);
  EXPECT_EQ(columns.header.nFoundTracks, 1U);
  EXPECT_THAT(valuesOf(columns.nTrackClusters), ElementsAre(1, 50));
  EXPECT_THAT(valuesOf(columns.qPtA), ElementsAre(127, 127));
  EXPECT_EQ(columns.rowDiffA(24), 11);
  EXPECT_THAT(valuesOf(columns.timeDiffU), ElementsAre(90000));
}

TEST(Finder, NeedsTheTrackModel) {
  const auto columns = compressed(simulatedFrame(1, 5000), lossy({.trackModel = false, .findTracks = true}));
  EXPECT_EQ(columns.header.nTracks, 0U);
}

TEST(Finder, AddsTracksAfterTheTrackersAndKeepsTheClusters) {
  const HostFrame frame = simulatedFrame(2, 60000);
  const auto plain = compressed(frame);
  const auto found = compressed(frame, kFinding);
  ASSERT_GT(found.header.nFoundTracks, 0U);
  EXPECT_EQ(found.header.nTracks - found.header.nFoundTracks, plain.header.nTracks);
  EXPECT_EQ(found.header.digest, plain.header.digest);
  const auto startsWith = [](const auto& whole, const auto& start) {
    return std::equal(start.data(), start.data() + start.size(), whole.data());
  };
  EXPECT_TRUE(startsWith(found.qPtA, plain.qPtA));
  EXPECT_TRUE(startsWith(found.nTrackClusters, plain.nTrackClusters));
  EXPECT_TRUE(startsWith(found.padResA, plain.padResA));
}

TEST(Finder, FollowsTracksIntoTheNextSector) {
  const auto columns = compressed(decompressed(compressed(simulatedFrame(3, 60000))), kFinding);
  const auto steps = valuesOf(columns.sliceLegDiffA);
  EXPECT_GT(std::ranges::count(steps, 1U), 20);
  EXPECT_GT(std::ranges::count(steps, 35U), 20);
}

TEST(Finder, DoesAsWellAsTheTrackerOnLargeSimulatedFrames) {
  for (const detail::SimulationSettings& settings : {detail::SimulationSettings{.clusters = 300'000, .occupancy = 2},
                                                     {.clusters = 300'000, .solenoidBz = 2},
                                                     {.clusters = 300'000, .solenoidBz = 0}}) {
    SCOPED_TRACE(settings.solenoidBz);
    const HostFrame frame = simulated(settings);
    const auto byTracker = compressed(frame);
    EXPECT_LE(bytesOf(compressed(decompressed(byTracker), kFinding)), bytesOf(byTracker));
    EXPECT_LE(bytesOf(compressed(frame, kFinding)), 0.995 * bytesOf(byTracker));
  }
}

template <class Make>
void expectNoHarm(const char* name, std::uint32_t clusters, const Make& make) {
  FrameBuilder builder;
  for (std::uint32_t index = 0; index < clusters; ++index) builder.add(make(index));
  const HostFrame frame = builder.build();
  const auto plain = compressed(frame);
  const auto found = compressed(frame, kFinding);
  EXPECT_EQ(found.header.digest, plain.header.digest) << name;
  EXPECT_LE(bytesOf(found), 1.002 * bytesOf(plain)) << name;
}

TEST(Finder, DoesNoHarmToLargeFramesWithoutTracks) {
  constexpr std::uint32_t kClusters = 40'000;
  std::mt19937 random(1);
  const auto anywhere = [&](std::uint32_t index, std::uint32_t time) {
    return clusterAt(7, index % kRows, time, random() % (64 * geometry::kPadCount[index % kRows]));
  };
  expectNoHarm("thin noise", kClusters, [&](std::uint32_t index) { return anywhere(index, random() % 900'000); });
  expectNoHarm("dense noise", kClusters, [&](std::uint32_t index) { return anywhere(index, random() % 8000); });
  expectNoHarm("one time", kClusters, [&](std::uint32_t index) { return anywhere(index, 6400); });
  expectNoHarm("one row", kClusters, [&](std::uint32_t) { return anywhere(70, random() % 900'000); });
  for (const std::uint32_t pads : {66U, 11U, 4U, 1U}) {
    for (const std::uint32_t jitter : {1U, 150U}) {
      SCOPED_TRACE(testing::Message() << pads << " pads, jitter " << jitter);
      expectNoHarm("pulser", kClusters, [&](std::uint32_t index) {
        const std::uint32_t inRow = index / kRows;
        return clusterAt(7, index % kRows, 6400 * (1 + inRow / pads) + random() % jitter,
                         inRow % pads * (66 / pads) * 64);
      });
    }
  }
}

TEST(Finder, GivesTheSameColumnsInBothShapes) {
  EXPECT_GT(expectRoundTrip(simulatedFrame(4, 30000), kFinding).header.nFoundTracks, 30U);
}

// It also runs with teams of many threads, whose barriers are slow on few cores. Hence the few rows.
TEST(Shapes, AgreeOnFoundTracks) {
  const HostFrame frame = simulatedFrame(4, 100'000);
  FrameBuilder corner = withOneTrack();
  for (std::uint32_t row = 0, at = 0; row < 2 * kRows; ++row) {
    for (const std::uint32_t end = at + frame.nClusters(row); at < end; ++at) {
      if (row % kRows < 16) corner.add(clusterAt(row / kRows, row % kRows, frame.time(at), frame.pad(at)));
    }
  }
  const HostFrame bare = corner.build();
  const auto columns = compressed(bare, kFinding, Kernels::host);
  EXPECT_GT(columns.header.nFoundTracks, 10U);
  EXPECT_EQ(difference(compressed(bare, kFinding, Kernels::team), columns), "");
}

TEST(Finder, EndsItsTracksWhereO2sModelFails) {
  const HostFrame bare = decompressed(compressed(simulatedFrame(5, 40000), lossless()));
  const auto columns = expectRoundTrip(bare, lossy({.model = TrackModel::o2, .findTracks = true}));
  EXPECT_GT(columns.header.nAttachedClusters, 10000U);
  EXPECT_LT(columns.header.nAttachedClusters, compressed(bare, kFinding).header.nAttachedClusters);
  expectRoundTrip(simulatedFrame(3, 30000), lossy({.model = TrackModel::o2, .findTracks = true}));
}

TEST(Finder, TakesWildAndEmptyFrames) {
  expectRoundTrip(wildFrame(1, 4000).build(), kFinding);
  expectRoundTrip(FrameBuilder{}.build(), kFinding);
}

}  // namespace
}  // namespace tpczip::test
