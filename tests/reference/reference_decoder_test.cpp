#include "tpczip/internal/reference.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "random.hpp"
#include "simulate/simulate.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {
namespace {

HostFrame smallSimulatedFrame(float solenoidBz, std::uint64_t seed) {
  HostFrame frame;
  simulate({.clusters = 6000, .seed = seed, .solenoidBz = solenoidBz}, 0, frame);
  return frame;
}

// Tracks that jump anywhere drive the model into each of its limits.
void scramble(HostFrame& frame, std::uint32_t oneIn, simulation::Random& random) {
  const auto count = static_cast<std::uint32_t>(frame.time.size());
  frame.attachment = {};
  for (std::size_t i = 0; i < frame.qPt.size(); ++i) frame.qPt(i) = static_cast<float>(random.uniform(-22, 22));
  for (std::size_t i = 0; i < frame.hitCluster.size(); ++i) {
    if (random.below(oneIn) == 0) frame.hitCluster(i) = random.below(count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (random.below(oneIn) == 0) frame.time(i) = random.below(1U << 24);
    if (random.below(oneIn) == 0) frame.pad(i) = static_cast<std::uint16_t>(random.bits());
    if (i == 0 || random.below(20) != 0) continue;
    forEachClusterField([&](const char*, const auto& field) { field(i) = field(i - 1); }, frame);
  }
}

TEST(ReferenceDecoder, AgreesWithTheKernelsOnWildTracksAndIdenticalClusters) {
  simulation::Random random(7);
  for (const float solenoidBz : {0.0F, 0.0005F, 2.0F, -5.00668F, 20.0F, -100.0F}) {
    for (const std::uint32_t oneIn : {1, 3, 30}) {
      SCOPED_TRACE(testing::Message() << solenoidBz << " kG, one in " << oneIn);
      HostFrame frame = smallSimulatedFrame(solenoidBz, random.bits());
      scramble(frame, oneIn, random);
      test::expectRoundTrip(frame, test::lossless());
    }
  }
}

TEST(ReferenceDecoder, NamesTheDamage) {
  const HostFrame input = smallSimulatedFrame(2, 1);
  const auto expectRefused = [&](const char* column, const std::function<void(HostCompressedFrame&)>& damage) {
    HostCompressedFrame compressed = test::compressed(input);
    damage(compressed);
    HostFrame frame;
    EXPECT_THAT([&] { referenceDecompress(compressed, true, frame); },
                testing::ThrowsMessage<Error>(testing::StartsWith(column)));
  };
  expectRefused("digest", [](auto& in) { ++in.header.digest; });
  expectRefused("digest", [](auto& in) { in.header.solenoidBz = -2; });
  expectRefused("digest", [](auto& in) { ++in.padResA(0); });
  expectRefused("digest", [](auto& in) { ++in.flagsU(0); });
  expectRefused("trackModel", [](auto& in) { in.header.trackModel = kTrackModelO2NoClamps + 1; });
  expectRefused("qMaxA", [](auto& in) { in.qMaxA = {}; });
  expectRefused("nTrackClusters: track 0", [](auto& in) { in.nTrackClusters(0) = 0; });
  expectRefused("nTrackClusters: adds", [](auto& in) { ++in.nTrackClusters(0); });
  expectRefused("nSliceRowClusters", [](auto& in) { in.nSliceRowClusters(0) = 0xFFFFFFFF; });
  expectRefused("rowA", [](auto& in) { in.rowA(0) = 152; });
  expectRefused("rowDiffA", [](auto& in) { in.rowDiffA(0) = 152; });
  expectRefused("sliceA", [](auto& in) { in.sliceA(0) = 36; });
  expectRefused("sliceLegDiffA", [](auto& in) { in.sliceLegDiffA(0) = 36; });
  expectRefused("qPtA", [](auto& in) { in.qPtA(0) = 255; });
  expectRefused("timeA", [](auto& in) { in.timeA(0) += 1U << 24; });
  expectRefused("timeResA", [](auto& in) { in.timeResA(0) += 1U << 24; });
  expectRefused("timeDiffU", [](auto& in) { in.timeDiffU(0) += 1U << 24; });
}

}  // namespace
}  // namespace tpczip::detail
