#include "tpczip/internal/reference.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "reference/expected_clusters.hpp"
#include "reference/rows.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/decoded_order.hpp"

namespace tpczip::detail {
namespace {

using testing::ElementsAre;

constexpr std::uint32_t kGoodHit = 0x70000000;
constexpr CompressionSettings kKeepAll{.truncate = false, .rejection = Rejection::none};

template <class View>
void fill(const View& view, std::initializer_list<typename View::value_type> values) {
  ASSERT_EQ(view.size(), values.size());
  std::copy(values.begin(), values.end(), view.data());
}

// In sector 1, row 2; each is told by its time.
HostFrame frameWithTimes(const std::vector<std::uint32_t>& times, FrameShape shape = {}) {
  HostFrame frame;
  shape.clusters = times.size();
  frame.allocate(ExecSpace(), shape);
  Kokkos::deep_copy(frame.nClusters, 0);
  frame.nClusters(kRows + 2) = static_cast<std::uint32_t>(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) reference::putCluster({times[i], 5, 6, 7, 8, 19, 0, 1, 2}, frame, i);
  return frame;
}

// Track 0 failed, 1 is fast, 2 is a looper, 3 is slow in a field of 5 kG, and 4 has no momentum.
HostFrame frameWithTracks(bool hasAttachment) {
  HostFrame frame = frameWithTimes({0, 1, 2, 3, 4, 5, 6}, {.tracks = 5, .hits = 7, .hasAttachment = hasAttachment});
  frame.solenoidBz = -5.00668F;
  fill(frame.qPt, {1, 20, 1, -21, NAN});
  fill(frame.ok, {0, 1, 1, 1, 1});
  fill(frame.looper, {0, 0, 1, 0, 0});
  fill(frame.nHits, {1, 2, 2, 1, 1});
  fill(frame.hitCluster, {0, 1, 2, 1, 2, 3, 4});
  fill(frame.hitState, {0, 0x1F, 0x20, 0, 0, 0, 0});
  if (hasAttachment) {
    fill(frame.attachment, {kGoodHit, 0x60000001, kGoodHit | 2, kGoodHit | 3, kGoodHit | 4, 0x74000001, 0});
  }
  return frame;
}

std::vector<std::uint32_t> keptTimes(const HostFrame& frame, Rejection rejection) {
  const ExpectedClusters expected(frame, {.truncate = true, .rejection = rejection});
  std::vector<std::uint32_t> times;
  for (const auto& kept : expected.row(kRows + 2)) times.push_back(kept.cluster.time);
  return times;
}

std::vector<std::uint32_t> inputIndices(const HostFrame& frame, const CompressionSettings& settings) {
  const IndexLoop backward = [](std::size_t count, const auto& work) {
    while (count > 0) work(--count);
  };
  return decodedOrder(frame, settings, backward).inputIndex;
}

TEST(DecodedOrder, GivesTheInputIndexOfEachClusterThatSurvives) {
  const HostFrame frame = frameWithTracks(true);
  fill(frame.time, {9, 1, 2, 3, 4, 5, 4});
  EXPECT_THAT(inputIndices(frame, kKeepAll), ElementsAre(1, 2, 3, 4, 6, 5, 0));
  EXPECT_THAT(inputIndices(frame, {.rejection = Rejection::A}), ElementsAre(4, 6, 0));
}

TEST(DecodedOrder, SortsByTheTruncatedValues) {
  const HostFrame frame = frameWithTimes({3, 3});
  fill(frame.qTot, {1001, 1000});
  EXPECT_THAT(inputIndices(frame, kKeepAll), ElementsAre(1, 0));
  EXPECT_THAT(inputIndices(frame, {.truncate = true, .rejection = Rejection::none}), ElementsAre(0, 1));
}

TEST(ExpectedClusters, RejectsByTheGivenWords) {
  HostFrame frame = frameWithTracks(true);
  EXPECT_THAT(keptTimes(frame, Rejection::none), ElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_THAT(keptTimes(frame, Rejection::A), ElementsAre(0, 4, 6));
  EXPECT_THAT(keptTimes(frame, Rejection::B), ElementsAre(0, 4));
  frame.solenoidBz = 2;
  EXPECT_THAT(keptTimes(frame, Rejection::B), ElementsAre(0, 3, 4));
  frame.solenoidBz = 0.1F;
  EXPECT_THAT(keptTimes(frame, Rejection::B), ElementsAre(0, 4));
}

TEST(ExpectedClusters, DerivesTheOwnerFromTheFirstGoodHit) {
  EXPECT_THAT(keptTimes(frameWithTracks(false), Rejection::A), ElementsAre(0, 1, 4, 5, 6));
  EXPECT_THAT(keptTimes(frameWithTracks(false), Rejection::B), ElementsAre(1, 4));
}

TEST(ExpectedClusters, RefusesRejectionBIfItWouldDropAll) {
  EXPECT_THROW(keptTimes(frameWithTimes({1}), Rejection::B), Error);
  EXPECT_THAT(keptTimes(frameWithTimes({}), Rejection::B), ElementsAre());
}

TEST(CompareWithOriginal, IgnoresTheOrderInARowAndCountsRepeats) {
  EXPECT_TRUE(compareWithOriginal(frameWithTimes({3, 1, 1}), kKeepAll, frameWithTimes({1, 3, 1})).equal());
  const Comparison comparison = compareWithOriginal(frameWithTimes({3, 1, 1}), kKeepAll, frameWithTimes({1, 3, 3}));
  EXPECT_EQ(comparison.describe(),
            "clusters missing: 1, unexpected: 1; "
            "sector 1 row 2 lacks (time 1, pad 5, sigmaTime 6, sigmaPad 7, qMax 8, qTot 19, flags 0); "
            "sector 1 row 2 should not have (time 3, pad 5, sigmaTime 6, sigmaPad 7, qMax 8, qTot 19, flags 0)");
}

TEST(CompareWithOriginal, ExpectsTruncatedValues) {
  const HostFrame decoded = frameWithTimes({1});
  EXPECT_FALSE(compareWithOriginal(frameWithTimes({1}), kLossy, decoded).equal());
  decoded.qTot(0) = 20;
  EXPECT_TRUE(compareWithOriginal(frameWithTimes({1}), kLossy, decoded).equal());
}

TEST(CompareWithOriginal, CountsAllDifferencesButNamesOnlyTheFirst) {
  const Comparison comparison = compareWithOriginal(frameWithTimes({1, 2, 3, 4, 5, 6}), kKeepAll, frameWithTimes({}));
  EXPECT_EQ(comparison.nMissing, 6U);
  EXPECT_EQ(comparison.first.size(), 4U);
}

TEST(CompareWithOriginal, NoticesAnotherFieldOrFrameLength) {
  HostFrame decoded = frameWithTimes({});
  decoded.solenoidBz = 2;
  decoded.maxTimeBin = 9;
  EXPECT_THAT(compareWithOriginal(frameWithTimes({}), kKeepAll, decoded).first,
              ElementsAre("solenoidBz is 2, but 0 in the original", "maxTimeBin is 9, but 0 in the original"));
}

}  // namespace
}  // namespace tpczip::detail
