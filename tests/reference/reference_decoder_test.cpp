#include "random.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {
namespace {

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
      HostFrame frame = test::simulated({.clusters = 6000, .seed = random.bits(), .solenoidBz = solenoidBz});
      scramble(frame, oneIn, random);
      test::expectRoundTrip(frame, test::lossless());
    }
  }
}

}  // namespace
}  // namespace tpczip::detail
