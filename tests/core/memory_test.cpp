#include <cstdlib>
#include <iostream>

#include "allocations.hpp"
#include "compress/track_order.hpp"
#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::test {
namespace {

void expectPeakWithin(const char* direction, std::uint64_t estimate) {
  // What does not grow with the frame, and so counts only in a small one.
  constexpr double kFixedBytes = 5 << 20;
  const auto peak = static_cast<double>(Allocations::most);
  std::cout << direction << ": the estimate is " << static_cast<double>(estimate) / peak << " times the peak of "
            << peak << '\n';
  EXPECT_GE(estimate, peak) << direction;
  EXPECT_LE(estimate, 1.2 * peak + kFixedBytes) << direction;
}

void expectEstimatesToHold(const HostFrame& original, Kernels kernels, std::uint32_t longestRow,
                           const Filters& filters = {}) {
  const ExecSpace exec;
  DeviceFrame input;
  toDevice(exec, original, input);
  DeviceCompressedFrame columns;
  Bytes<DeviceSpace> coded;
  {
    const Allocations counting;
    // In a CPU build the input is the original itself, so this stands in for its memory.
    DeviceFrame asLarge;
    asLarge.allocate(exec, input.shape());
    Workspace workspace(kernels);
    compress(exec, input, kLossy, workspace, columns);
    encodeAns(exec, columns, workspace, coded);
    expectPeakWithin(
        "compress",
        detail::compressionBytes(input.shape(), {.kernels = kernels, .encodesAns = true, .longestRow = longestRow}));
  }
  const Allocations counting;
  Bytes<DeviceSpace> asLarge;
  asLarge.allocate(exec, coded.view.size());
  Workspace workspace(kernels);
  DeviceCompressedFrame decoded;
  DeviceFrame frame;
  decodeAns(exec, columns.header, coded.view, workspace, decoded);
  decompress(exec, decoded, {.filters = filters}, workspace, frame);
  expectPeakWithin("decompress", detail::decompressionBytes(columns.header, {kernels, false, coded.view.size(), false,
                                                                             filters.any(), longestRow}));
}

TEST(Memory, LargeFrameTakesWhatIsEstimated) {
  const char* const clusters = std::getenv("TPCZIP_TEST_CLUSTERS");
  const HostFrame frame = simulatedFrame(1, clusters != nullptr ? std::stoull(clusters) : 400'000);
  Filters bursts;
  bursts.noiseBursts = true;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    expectEstimatesToHold(frame, kernels, 0);
    expectEstimatesToHold(frame, kernels, 0, bursts);
  }
}

TEST(Memory, LargeFrameTakesWhatIsEstimatedWithTheFinder) {
  const ExecSpace exec;
  DeviceFrame input;
  toDevice(exec, decompressed(compressed(simulatedFrame(1, 400'000))), input);
  const Allocations counting;
  DeviceFrame asLarge;
  asLarge.allocate(exec, input.shape());
  Workspace workspace;
  DeviceCompressedFrame columns;
  compress(exec, input, lossy({.findTracks = true}), workspace, columns);
  expectPeakWithin("compress", detail::compressionBytes(input.shape(), {.findsTracks = true}));
}

TEST(Memory, LargeRowsTakeWhatIsEstimated) {
  for (const std::uint32_t length : {40'000U, 80'000U}) {
    FrameBuilder builder;
    for (std::uint32_t at = 0; at < 3 * length; ++at) builder.add(clusterAt(3, at % 3, at * 7919 % 900'000, at % 4000));
    for (const Kernels kernels : {Kernels::host, Kernels::team})
      expectEstimatesToHold(builder.build(), kernels, length);
  }
}

TEST(Memory, LargeCrowdedRowsTakeWhatIsEstimated) {
  FrameBuilder builder;
  for (std::uint32_t at = 0; at < 400'000; ++at) builder.add(clusterAt(3, at % 100, at / 100 % 3 * 6400, at / 100 % 7));
  expectEstimatesToHold(builder.build(), Kernels::team, 4000);
}

TEST(Memory, CopyOfAColumnOutlivesItsFrame) {
  const ExecSpace exec;
  const Allocations counting;
  {
    DeviceView<std::uint16_t> pad;
    DeviceView<std::uint16_t> charges;
    {
      DeviceFrame frame;
      frame.allocate(exec, {.clusters = 100'000});
      pad = frame.pad;
      DeviceCompressedFrame columns;
      columns.allocate(exec, {.nUnattachedClusters = 100'000, .nInputClusters = 100'000});
      charges = columns.qTotU;
    }
    EXPECT_GE(Allocations::held, 2 * sizeof(std::uint16_t) * 100'000);
    EXPECT_EQ(pad.use_count() + charges.use_count(), 2);
  }
  EXPECT_EQ(Allocations::held, 0);
}

#if defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK) && !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
TEST(Memory, ColumnKnowsItsBounds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  HostFrame frame;
  frame.allocate(ExecSpace(), {.clusters = 10});
  EXPECT_DEATH(frame.pad(10) = 0, "out of bounds");
}

/// A build with bounds checks must have the assertions too.
TEST(Memory, StageRefusesScratchThatIsGoneOrShared) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const ExecSpace exec;
  Workspace workspace;
  const detail::Context context(exec, workspace);
  const FrameShape shape{.clusters = 10, .tracks = 2};
  const auto earlier = context.scratch<detail::CompressionScratch>(shape);
  auto scratch = context.scratch<detail::CompressionScratch>(shape);
  EXPECT_DEATH(detail::orderTracks(context, {}, {}, earlier), "holds");
  scratch.originRanks = scratch.origins;
  EXPECT_DEATH(detail::orderTracks(context, {}, {}, scratch), "areApart");
}
#endif

}  // namespace
}  // namespace tpczip::test
