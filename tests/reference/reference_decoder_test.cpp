#include "reference/reference_decoder.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "frame/frame_columns.hpp"
#include "reference/comparison.hpp"
#include "simulate/random.hpp"
#include "simulate/simulate.hpp"
#include "support/codec_on_host.hpp"

namespace tpczip::detail {
namespace {

constexpr CompressionSettings kLosslessSettings{.truncate = false, .rejection = Rejection::none};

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

void expectDecodersAgree(const HostFrame& input, const CompressionSettings& settings) {
  test::CodecOnHost codec(Kernels::automatic);
  const HostCompressedFrame compressed = codec.compress(input, settings);
  HostFrame plain;
  referenceDecompress(compressed, true, plain);
  const Comparison comparison = compareWithOriginal(input, settings, plain);
  EXPECT_TRUE(comparison.equal()) << comparison.describe();
  const HostFrame fast = codec.decompress(compressed, true);
  forEachFrameColumn(
      fast.shape(),
      [](const char* name, std::uint64_t, const auto& a, const auto& b) {
        EXPECT_TRUE(std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size())) << name;
      },
      fast, plain);
}

TEST(ReferenceDecoder, AgreesWithTheKernelsInEveryMode) {
  const HostFrame frame = smallSimulatedFrame(-5.00668F, 1);
  for (std::uint32_t modes = 0; modes < 8; ++modes) {
    expectDecodersAgree(frame, {.truncate = (modes & 1) != 0,
                                .differences = (modes & 2) != 0,
                                .trackModel = (modes & 4) != 0,
                                .sortOrder = static_cast<SortOrder>(modes % 5),
                                .rejection = static_cast<Rejection>(modes % 3)});
  }
}

TEST(ReferenceDecoder, AgreesWithTheKernelsOnWildTracksAndIdenticalClusters) {
  simulation::Random random(7);
  for (const float solenoidBz : {0.0F, 0.0005F, 2.0F, -5.00668F, 20.0F, -100.0F}) {
    for (const std::uint32_t oneIn : {1, 3, 30}) {
      SCOPED_TRACE(testing::Message() << solenoidBz << " kG, one in " << oneIn);
      HostFrame frame = smallSimulatedFrame(solenoidBz, random.bits());
      scramble(frame, oneIn, random);
      expectDecodersAgree(frame, kLosslessSettings);
    }
  }
}

TEST(ReferenceDecoder, DecodesEmptyAndSingleClusterFrames) {
  for (const std::uint64_t clusters : {0, 1}) {
    HostFrame frame;
    simulate({.clusters = clusters}, 0, frame);
    expectDecodersAgree(frame, {});
  }
}

TEST(ReferenceDecoder, NamesTheDamage) {
  const HostFrame input = smallSimulatedFrame(2, 1);
  const auto expectRefused = [&](const char* column, const std::function<void(HostCompressedFrame&)>& damage) {
    HostCompressedFrame compressed = test::CodecOnHost(Kernels::automatic).compress(input, {});
    damage(compressed);
    HostFrame frame;
    EXPECT_THAT([&] { referenceDecompress(compressed, true, frame); },
                testing::ThrowsMessage<Error>(testing::StartsWith(column)));
  };
  expectRefused("digest", [](auto& in) { ++in.header.digest; });
  expectRefused("digest", [](auto& in) { in.header.solenoidBz = -2; });
  expectRefused("digest", [](auto& in) { ++in.padResA(0); });
  expectRefused("digest", [](auto& in) { ++in.flagsU(0); });
  expectRefused("trackModel", [](auto& in) { ++in.header.trackModel; });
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
