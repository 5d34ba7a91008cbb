#include "frames.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

/// Counts through all 8 modes, 5 orders and 3 rejections, with bit counts from 0 to 16.
CompressionSettings settingsNumber(std::uint32_t number) {
  return {(number & 1) != 0,
          (number & 2) != 0,
          (number & 4) != 0,
          static_cast<SortOrder>(number / 8 % 5),
          static_cast<Rejection>(number / 40 % 3),
          static_cast<float>(number % 7 * 4),
          number % 17,
          number / 3 % 17};
}

TEST(RoundTrip, HoldsForSimulatedFramesInEverySetting) {
  const HostFrame frame = simulatedFrame(1, 12000);
  for (std::uint32_t number = 0; number < 120; ++number) {
    SCOPED_TRACE(number);
    expectRoundTrip(frame, settingsNumber(number));
  }
}

TEST(RoundTrip, HoldsForWildFramesInEverySetting) {
  for (std::uint32_t number = 0; number < 120; ++number) {
    SCOPED_TRACE(number);
    FrameBuilder frame = wildFrame(number, 1000 + 20 * number);
    if (number % 11 == 0) frame.words.clear();
    expectRoundTrip(frame.build(), settingsNumber(number));
  }
}

TEST(RoundTrip, ReusedBuffersLeaveNoTrace) {
  RoundTrips trips;
  for (const std::uint64_t clusters : {50000, 3000, 0, 70000}) {
    const HostFrame frame = simulatedFrame(clusters, clusters);
    trips.take(frame, kLossy);
    EXPECT_EQ(difference(hostCopy(trips.output), decompressed(compressed(frame))), "");
  }
}

// These also run with teams of several sizes, and without wide vectors.

TEST(Shapes, AgreeOnASimulatedFrame) {
  const auto columns = expectRoundTrip(simulatedFrame(2, 80000), kLossy);
  EXPECT_GT(columns.header.nAttachedClusters, 32768U) << "more than one block of the entropy coder";
  EXPECT_GT(columns.header.nRejectedClusters, 0U);
}

TEST(Shapes, AgreeWithO2sModel) {
  const HostFrame frame = simulatedFrame(3, 30000);
  const auto columns = expectRoundTrip(frame, lossy({.model = TrackModel::o2}));
  EXPECT_GT(columns.header.nAttachedClusters, 5000U);
  EXPECT_LT(columns.header.nAttachedClusters, compressed(frame).header.nAttachedClusters)
      << "some tracks end at a failed step";
  for (const O2Variant variant : {O2Variant::standard, O2Variant::angles2026, O2Variant::noClamps}) {
    CompressionSettings settings = settingsNumber(variant == O2Variant::standard ? 6 : 4);
    settings.model = TrackModel::o2;
    settings.o2Variant = variant;
    EXPECT_EQ(expectRoundTrip(wildFrame(3, 3000).build(), settings).header.trackModel, trackModelOf(variant));
  }
}

// A team passes a dozen barriers for each row that has clusters, so large teams get these frames of few rows.

TEST(Shapes, AgreeOnLongTracksInOneSector) {
  FrameBuilder frame;
  for (std::uint32_t track = 0; track < 120; ++track) {
    std::vector<Cluster> hits;
    for (std::uint32_t row = kRows; row-- > 0;)
      hits.push_back(clusterAt(0, row, 50'000 + 640 * track - row * (track % 30), 2000 + 2 * track + 15 * row));
    frame.addTrack(hits, static_cast<float>(track % 9) / 8);
    frame.add(clusterAt(0, track % 3, 977 * track, 31 * track));
  }
  for (const TrackModel model : {TrackModel::helix, TrackModel::o2}) {
    EXPECT_GT(expectRoundTrip(frame.build(), lossy({.model = model})).header.nAttachedClusters, 16384U)
        << "more than one tile of hits";
  }
}

TEST(Shapes, AgreeOnWildFrames) {
  expectRoundTrip(wildFrame(1, 4000).build(), lossless());
  FrameBuilder withoutWords = wildFrame(2, 2000);
  withoutWords.words.clear();
  expectRoundTrip(withoutWords.build(), settingsNumber(5));
  expectRoundTrip(FrameBuilder{}.build(), kLossy);
}

TEST(DefaultSettings, LoseNothing) {
  const FrameHeader header = expectRoundTrip(simulatedFrame(1, 3000), {}).header;
  EXPECT_EQ(header.nRejectedClusters, 0U);
  EXPECT_EQ(header.nCompressionModes & kModeTruncate, 0U);
}

}  // namespace
}  // namespace tpczip::test
