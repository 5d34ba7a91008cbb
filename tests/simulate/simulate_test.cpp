#include "simulate/simulate.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <vector>

#include "block.hpp"
#include "particle.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail {
namespace {

using test::difference;
using test::simulated;
using test::valuesOf;

template <class View, class Predicate>
double shareOf(const View& view, const Predicate& predicate) {
  return static_cast<double>(std::count_if(view.data(), view.data() + view.size(), predicate)) /
         static_cast<double>(view.size());
}

template <class View>
double medianOf(const View& view) {
  auto values = valuesOf(view);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::vector<std::uint32_t> sectorRowsOf(const HostFrame& frame) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < kSectorRows; ++row) rows.insert(rows.end(), frame.nClusters(row), row);
  return rows;
}

void expectValid(const HostFrame& frame, std::uint64_t clusters) {
  const auto rows = sectorRowsOf(frame);
  ASSERT_EQ(frame.time.size(), clusters);
  ASSERT_EQ(rows.size(), clusters);
  const std::uint32_t lastTime = 64 * (frame.maxTimeBin == 0 ? 512 : frame.maxTimeBin);
  ASSERT_LT(lastTime, 1U << 24);
  for (std::size_t i = 0; i < clusters; ++i) {
    ASSERT_LE(frame.time(i), lastTime);
    ASSERT_LT(frame.pad(i), 64 * geometry::kPadCount[rows[i] % kRows]);
    ASSERT_LE(frame.qMax(i), frame.qTot(i));
    ASSERT_TRUE(frame.attachment(i) == 0 || (frame.attachment(i) & 0x03FFFFFF) < frame.qPt.size());
  }
  const auto nHits = valuesOf(frame.nHits);
  ASSERT_EQ(std::accumulate(nHits.begin(), nHits.end(), std::size_t{0}), frame.hitCluster.size());
  for (const std::uint32_t cluster : valuesOf(frame.hitCluster)) {
    ASSERT_LT(cluster, clusters);
    ASSERT_NE(frame.attachment(cluster) & 0x40000000, 0U);
  }
}

TEST(Simulate, GivesExactlyTheClustersAskedFor) {
  for (const std::uint64_t clusters : {0, 1, 2, 17, 32767, 32768, 32769, 70'001}) {
    expectValid(simulated({.clusters = clusters}), clusters);
  }
}

TEST(Simulate, GivesValidFramesAtTheEndsOfEveryRange) {
  const std::vector<SimulationSettings> ends{
      {.solenoidBz = 0}, {.solenoidBz = 100}, {.solenoidBz = -100}, {.triggered = true},  {.gain = 0.01},
      {.gain = 100},     {.noiseShare = 0},   {.noiseShare = 1},    {.occupancy = 0.001}, {.occupancy = 1000}};
  for (SimulationSettings settings : ends) {
    settings.clusters = 9000;
    expectValid(simulated(settings), settings.clusters);
  }
  EXPECT_EQ(simulation::lastTimeBin({.clusters = kMaxClusters, .occupancy = 0.001}), (1 << 18) - 1);
}

TEST(Simulate, RefusesSettingsOutOfRangeByName) {
  const auto refusal = [](const char* name) { return testing::ThrowsMessage<Error>(testing::StartsWith(name)); };
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([] { simulated({.clusters = kMaxClusters + 1}); }, refusal("clusters"));
  EXPECT_THAT([] { simulated({.solenoidBz = kNan}); }, refusal("solenoid_bz"));
  EXPECT_THAT([] { simulated({.gain = 0}); }, refusal("gain"));
  EXPECT_THAT([] { simulated({.noiseShare = 1.5}); }, refusal("noise_share"));
  EXPECT_THAT([] { simulated({.occupancy = -1}); }, refusal("occupancy"));
}

TEST(Simulate, DependsOnTheSeedAndTheFrameIndexButNotOnWhatTheFrameHeld) {
  const HostFrame frame = simulated({.clusters = 40'000, .seed = 5}, 2);
  HostFrame reused = simulated({.clusters = 60'000});
  simulate({.clusters = 40'000, .seed = 5}, 2, reused);
  EXPECT_EQ(difference(frame, reused), "");
  EXPECT_NE(difference(frame, simulated({.clusters = 40'000, .seed = 6}, 2)), "");
  EXPECT_NE(difference(frame, simulated({.clusters = 40'000, .seed = 5}, 3)), "");
  EXPECT_NE(difference(frame, simulated({.clusters = 40'000, .seed = 2}, 5)), "");
}

TEST(Simulate, OnAnyThreadsEqualsItsBlocksMadeOneByOne) {
  const SimulationSettings settings{.clusters = 5 * simulation::kBlockClusters};
  std::vector<std::vector<std::uint32_t>> rows(kSectorRows);
  for (std::uint64_t index = 0; index < 5; ++index) {
    const auto block = simulation::simulateBlock(settings, simulation::Random(settings.seed).branch(0), index);
    for (const Cluster& cluster : block.clusters) rows[cluster.sector * kRows + cluster.row].push_back(cluster.time);
  }
  std::vector<std::uint32_t> times;
  for (const auto& row : rows) times.insert(times.end(), row.begin(), row.end());
  EXPECT_TRUE(times == valuesOf(simulated(settings).time));
}

TEST(Simulate, EachSettingHasItsEffect) {
  const HostFrame plain = simulated({.clusters = 50'000});
  EXPECT_NEAR(medianOf(simulated({.clusters = 50'000, .gain = 2}).qTot) / medianOf(plain.qTot), 2, 0.1);
  EXPECT_EQ(simulated({.clusters = 50'000, .noiseShare = 1}).qPt.size(), 0U);
  EXPECT_EQ(simulated({.clusters = 50'000, .triggered = true}).maxTimeBin, 0);
  EXPECT_EQ(plain.maxTimeBin, 10 + 512);
  EXPECT_EQ(simulated({.clusters = 50'000, .occupancy = 0.5}).maxTimeBin, 20 + 512);
}

TEST(Simulate, SharesAndChargesAreLikeThoseOfLeadCollisions) {
  const HostFrame frame = simulated({.clusters = 300'000});
  EXPECT_NEAR(shareOf(frame.attachment, [](auto word) { return word == 0; }), 0.26, 0.06);
  EXPECT_NEAR(shareOf(frame.attachment, [](auto word) { return word >> 28 == 7; }), 0.49, 0.06);
  EXPECT_NEAR(shareOf(frame.looper, [](auto looper) { return looper != 0; }), 0.19, 0.1);
  EXPECT_NEAR(shareOf(frame.ok, [](auto ok) { return ok == 0; }), 0.015, 0.01);
  EXPECT_NEAR(shareOf(frame.hitState, [](auto state) { return (state & 0x60) != 0; }), 0.06, 0.03);
  EXPECT_NEAR(shareOf(frame.flags, [](auto flags) { return (flags & 8) != 0; }), 0.09, 0.05);
  EXPECT_NEAR(medianOf(frame.qTot), 100, 25);
  EXPECT_NEAR(medianOf(frame.qMax), 34, 9);
  EXPECT_NEAR(medianOf(frame.sigmaPad), 17, 3);
  EXPECT_NEAR(medianOf(frame.sigmaTime), 23, 3);
  const auto hits = valuesOf(frame.hitCluster);
  EXPECT_NEAR(static_cast<double>(std::set(hits.begin(), hits.end()).size()) / hits.size(), 0.94, 0.04);
}

TEST(Simulate, TracksRunInwardAndCrossSectorsAndTheCentralElectrode) {
  const HostFrame frame = simulated({.clusters = 300'000});
  const auto rows = sectorRowsOf(frame);
  int inward = 0;
  int outward = 0;
  int sectorChanges = 0;
  int sideChanges = 0;
  std::size_t first = 0;
  for (const std::uint32_t nHits : valuesOf(frame.nHits)) {
    for (std::size_t hit = first + 1; hit < first + nHits; ++hit) {
      const std::uint32_t from = rows[frame.hitCluster(hit - 1)];
      const std::uint32_t to = rows[frame.hitCluster(hit)];
      ++(to % kRows < from % kRows ? inward : outward);
      sectorChanges += to / kRows != from / kRows ? 1 : 0;
      sideChanges += to / (18 * kRows) != from / (18 * kRows) ? 1 : 0;
    }
    first += nHits;
  }
  EXPECT_GT(inward, 100 * outward);
  EXPECT_GT(sectorChanges, 500);
  EXPECT_GT(sideChanges, 5);
}

TEST(FollowParticle, PositiveChargeInPositiveFieldTurnsClockwiseOnItsCircle) {
  for (const double z : {100.0, -100.0}) {
    simulation::Random random(1);
    std::vector<simulation::Crossing> crossings;
    simulation::followParticle({.z = z, .momentum = 2}, 5, random, crossings);
    ASSERT_EQ(crossings.size(), kRows);
    const double radius = 2 / (0.000299792458 * 5);
    const double y = std::sqrt(radius * radius - 245.65 * 245.65) - radius;
    EXPECT_EQ(crossings.back().sector, z > 0 ? 0U : 18U);
    EXPECT_NEAR(crossings.back().pad, (z > 0 ? y : -y) / 0.607 + 68.5, 0.5);
    EXPECT_NEAR(crossings.back().driftLength, 150, 0.3);
    EXPECT_GT(crossings.back().qPt, crossings.front().qPt);
  }
}

}  // namespace
}  // namespace tpczip::detail
