#include <array>
#include <limits>

#include "frames.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

using testing::ElementsAre;

constexpr std::uint32_t kLastTime = (1U << 24) - 1;

/// A straight track through consecutive rows, whose time and pad stop at 0.
std::vector<Cluster> straightTrack(std::uint32_t sector, int time, int timeStep, int pad, int padStep) {
  std::vector<Cluster> hits;
  hits.reserve(kRows);
  for (int row = 0; row < static_cast<int>(kRows); ++row) {
    hits.push_back(clusterAt(sector, row, std::clamp(time + row * timeStep, 0, static_cast<int>(kLastTime)),
                             std::clamp(pad + row * padStep, 0, 65535)));
  }
  return hits;
}

TEST(EdgeCases, TimesAtAndBeyondTheFramesEndAndPadsBeyondTheRowAreExact) {
  FrameBuilder frame;
  const std::uint32_t end = 64 * frame.maxTimeBin;
  for (const std::uint32_t time : {0U, end, end + 1, kLastTime}) {
    for (const std::uint32_t pad : {0U, 66U * 64, 65535U}) {
      frame.add(clusterAt(3, 0, time, pad));
      frame.addTrack({clusterAt(3, 0, time, pad), clusterAt(3, 1, 500, 2000), clusterAt(3, 2, time, pad),
                      clusterAt(3, 3, time, 2000)});
    }
  }
  EXPECT_EQ(expectRoundTrip(frame.build(), lossless()).header.nAttachedClusters, 48U);
}

TEST(EdgeCases, TracksThatRunIntoTheEndsOfTheRangesAreExact) {
  FrameBuilder frame;
  for (const std::uint32_t sector : {0U, 18U}) {
    frame.addTrack(straightTrack(sector, 5000, -200, 1500, -90), 8);
    frame.addTrack(straightTrack(sector, kLastTime - 5000, 200, 60000, 90), -8);
  }
  EXPECT_EQ(expectRoundTrip(frame.build(), lossless()).header.nAttachedClusters, 4 * kRows);
}

TEST(EdgeCases, EmptyAndTinyFramesRoundTrip) {
  FrameBuilder frame;
  EXPECT_EQ(expectRoundTrip(frame.build(), kLossy).header.digest, 0U);
  frame.tracks.resize(3);
  EXPECT_EQ(expectRoundTrip(frame.build(), kLossy).header.nTracks, 0U);
  frame.add(clusterAt(35, 151, 7, 9));
  EXPECT_EQ(expectRoundTrip(frame.build(), kLossy).header.nUnattachedClusters, 1U);
  frame.tracks[1].hits = {0};
  EXPECT_THAT(valuesOf(expectRoundTrip(frame.build(), kLossy).nTrackClusters), ElementsAre(1));
}

TEST(EdgeCases, RowsAroundEveryTileSizeAreSorted) {
  FrameBuilder frame;
  std::uint32_t row = 0;
  for (const std::uint32_t size : {8, 32, 256, 1024, 2048, 8192, 32768}) {
    for (std::uint32_t length = size - 1; length <= size + 1; ++length, ++row) {
      for (std::uint32_t time = length; time > 0; --time) frame.add(clusterAt(0, row, time * 3, 100));
    }
  }
  EXPECT_THAT(valuesOf(expectRoundTrip(frame.build(), lossless()).timeDiffU), testing::Each(3));
}

TEST(EdgeCases, LargeRowsOfEqualTimesAreSortedOnBothSidesOfTheLongestForAWorker) {
  for (const std::uint32_t length : {65535, 65536}) {
    FrameBuilder frame;
    for (std::uint32_t index = 0; index < length; ++index) {
      frame.clusters[frame.add(clusterAt(1, 1, 900, 3))].qTot = static_cast<std::uint16_t>(length - 1 - index);
    }
    const auto charges = valuesOf(expectRoundTrip(frame.build(), lossless()).qTotU);
    EXPECT_TRUE(std::is_sorted(charges.begin(), charges.end()));
  }
}

TEST(EdgeCases, LargeRowOfAMillionClustersIsExact) {
  FrameBuilder frame;
  std::mt19937 random(1);
  for (int index = 0; index < 1000000; ++index) frame.add(clusterAt(20, 100, random() % 900000, random() % 6400));
  expectRoundTrip(frame.build(), lossless());
}

TEST(EdgeCases, LargeNumberOfOneHitTracksInOneRowIsExact) {
  FrameBuilder frame;
  for (std::uint32_t index = 0; index < 70000; ++index) frame.addTrack({clusterAt(4, 4, index % 500, index % 4000)});
  EXPECT_EQ(expectRoundTrip(frame.build(), lossless()).header.nTracks, 70000U);
}

TEST(EdgeCases, LargeTrackEndsWhereItsCounterDoes) {
  std::vector<Cluster> hits;
  hits.reserve(70000);
  for (std::uint32_t index = 0; index < 70000; ++index)
    hits.push_back(clusterAt(index / 2000, index % kRows, index, 2000));
  FrameBuilder frame;
  frame.addTrack(hits);
  const auto columns = expectRoundTrip(frame.build(), lossless());
  EXPECT_THAT(valuesOf(columns.nTrackClusters), ElementsAre(65535));
  EXPECT_EQ(columns.header.nUnattachedClusters, 70000U - 65535);
}

TEST(EdgeCases, OddTracksKeepEachClusterOnceAndDisturbNoOther) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  FrameBuilder frame;
  std::uint32_t time = 1000;
  for (const float qPt :
       {1000.0F, kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN(), 10.0F, -10.0F, -0.08F}) {
    frame.addTrack({clusterAt(0, 10, time, 900), clusterAt(9, 11, time, 900), clusterAt(27, 12, time, 900),
                    clusterAt(27, 5, time, 900)},
                   qPt);
    frame.tracks.back().hits.push_back(frame.tracks.back().hits[1]);
    time += 1000;
  }
  const auto columns = expectRoundTrip(frame.build(), lossless());
  EXPECT_THAT(valuesOf(columns.qPtA), ElementsAre(254, 254, 0, 127, 191, 64, 126));
  EXPECT_THAT(valuesOf(columns.nTrackClusters), testing::Each(4));
  // NaN fails no momentum cut.
  EXPECT_THAT(valuesOf(expectRoundTrip(frame.build(), kLossy).qPtA), ElementsAre(127, 191, 64, 126));
}

TEST(EdgeCases, RoundingStaysInItsField) {
  FrameBuilder frame;
  const std::array<std::uint16_t, 5> qMax = {991, 992, 1023, 1024, 65535};
  const std::array<std::uint16_t, 5> qTot = {15, 17, 24576, 25599, 65535};
  const std::array<std::uint8_t, 5> sigma = {7, 9, 239, 240, 255};
  for (std::uint32_t at = 0; at < 5; ++at) {
    const Cluster cluster{at, 0, sigma[at], sigma[at], qMax[at], qTot[at], 0xFF, 0, 0};
    frame.add(cluster);
    frame.addTrack({cluster, cluster});
  }
  expectRoundTrip(frame.build(), lossless());
  const auto columns = expectRoundTrip(frame.build(), kLossy);
  EXPECT_THAT(valuesOf(columns.qMaxU), ElementsAre(960, 1023, 1023, 1023, 1023));
  EXPECT_THAT(valuesOf(columns.qTotU), ElementsAre(15, 18, 24576, 24576, 25599));
  EXPECT_THAT(valuesOf(columns.sigmaPadU), ElementsAre(7, 10, 224, 255, 255));
  EXPECT_THAT(valuesOf(columns.flagsA), testing::Each(0xFF));
}

TEST(EdgeCases, AnyFiniteFieldWorks) {
  HostFrame frame = simulatedFrame(3, 5000);
  for (const float field : {0.0F, 2.0F, -3e38F}) {
    frame.solenoidBz = field;
    EXPECT_GT(expectRoundTrip(frame, lossless()).header.nTracks, 0U);
  }
}

TEST(EdgeCases, TracksAreStoredBySectorThenTimeThenIndex) {
  FrameBuilder frame;
  frame.addTrack({clusterAt(2, 0, 5, 1)});
  frame.addTrack({clusterAt(1, 9, 900000, 2)});
  frame.addTrack({clusterAt(1, 5, 70, 3)});
  frame.addTrack({clusterAt(1, 2, 70, 4)});
  EXPECT_THAT(valuesOf(expectRoundTrip(frame.build(), kLossy).padA), ElementsAre(3, 4, 2, 1));
}

}  // namespace
}  // namespace tpczip::test
