#include "tpczip/refit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::test {
namespace {

std::vector<TrackFit> refitted(const HostFrame& frame, const RefitSettings& settings = {},
                               Kernels kernels = Kernels::automatic) {
  const ExecSpace exec;
  Workspace workspace(kernels);
  DeviceFrame onDevice;
  toDevice(exec, frame, onDevice);
  DeviceView<TrackFit> fits;
  refitTracks(exec, onDevice, settings, workspace, fits);
  const auto onHost = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), fits);
  return {onHost.data(), onHost.data() + onHost.size()};
}

/// A straight track along the middle of sector 4, from z = 10 at time 1000, with tanl = 0.75 and 400 counts per cm.
FrameBuilder radialTrack() {
  FrameBuilder frame;
  frame.solenoidBz = 0;
  std::vector<Cluster> hits;
  for (std::uint32_t row = 0; row < kRows; ++row) {
    const double z = 10 + 0.75 * geometry::kRowX[row] / 1e4;
    const auto time = static_cast<std::uint32_t>(std::lround(64 * (1000 + (250 - z) / 0.5)));
    hits.push_back(clusterAt(4, row, time, 32 * (geometry::kPadCount[row] - 1)));
    const double pitch = row < 63 ? 0.75 : row < 97 ? 1 : row < 127 ? 1.2 : 1.5;
    hits.back().qTot = static_cast<std::uint16_t>(std::lround(400 * 1.25 * pitch));
  }
  frame.addTrack(hits);
  return frame;
}

TEST(Refit, GivesALineItsDirectionStartAndChargePerCm) {
  const TrackFit fit = refitted(radialTrack().build(), {.driftSpeed = 0.5, .vertexZ = 10}).at(0);
  EXPECT_TRUE(std::isnan(fit.pt) && std::isnan(fit.p) && fit.charge == 0 && fit.side == 1 && !fit.crosses);
  EXPECT_NEAR(fit.phi, std::numbers::pi / 2, 1e-5);
  EXPECT_NEAR(fit.tanl, 0.75, 1e-4);
  EXPECT_NEAR(fit.eta, std::log(2), 1e-4);
  EXPECT_NEAR(fit.dca, 0, 1e-3);
  EXPECT_NEAR(fit.t0, 1000, 0.02);
  EXPECT_NEAR(fit.dEdx, 400, 0.02);
}

TEST(Refit, RefusesBadSettingsAndColumnsThatDisagree) {
  const HostFrame good = radialTrack().build();
  expectError(ErrorKind::badArgument, "driftSpeed", [&] { refitted(good, {.driftSpeed = 0}); });
  expectError(ErrorKind::badArgument, "vertexZ", [&] { refitted(good, {.vertexZ = TrackFit::kNone}); });
  const auto expectRefusal = [](const char* text, auto HostFrame::* column) {
    const HostFrame frame = radialTrack().build();
    (frame.*column)(0) += kRows;
    expectError(ErrorKind::badData, text, [&] { refitted(frame); });
  };
  expectRefusal("clusters/nClusters: adds up", &HostFrame::nClusters);
  expectRefusal("tracks/nHits: adds up", &HostFrame::nHits);
  expectRefusal("hits/cluster: entry 0", &HostFrame::hitCluster);
  EXPECT_TRUE(refitted(FrameBuilder().build()).empty());
}

double sortedMeanOfTrack(const HostFrame& frame, std::size_t track) {
  const std::uint32_t first = std::accumulate(frame.nHits.data(), frame.nHits.data() + track, 0U);
  std::vector<double> charges;
  for (std::uint32_t hit = first; frame.ok(track) != 0 && hit < first + frame.nHits(track); ++hit) {
    if ((frame.hitState(hit) & 0x60) == 0) charges.push_back(frame.qTot(frame.hitCluster(hit)));
  }
  if (charges.size() < 10) return TrackFit::kNone;
  std::ranges::sort(charges);
  charges.resize(charges.size() * 6 / 10);
  return std::accumulate(charges.begin(), charges.end(), 0.0) / static_cast<double>(charges.size());
}

TEST(Refit, TruncatedMeansEqualThoseOfASortForAnyHits) {
  for (std::uint32_t seed = 0; seed < 5; ++seed) {
    FrameBuilder wild = wildFrame(seed, 2000);
    // Round the length from which a track's hits lie in the workspace.
    for (const std::uint32_t length : {192, 193, 1500}) {
      std::vector<std::uint32_t> hits(length);
      std::iota(hits.begin(), hits.end(), seed);
      wild.tracks.push_back({hits});
    }
    const HostFrame frame = wild.build();
    for (const Kernels kernels : {Kernels::host, Kernels::team}) {
      const std::vector<TrackFit> fits = refitted(frame, {}, kernels);
      ASSERT_EQ(fits.size(), wild.tracks.size());
      for (std::size_t track = 0; track < fits.size(); ++track)
        EXPECT_THAT(fits[track].meanQTot, testing::NanSensitiveDoubleEq(sortedMeanOfTrack(frame, track)));
    }
  }
}

TEST(Refit, BothShapesAgree) {
  const HostFrame frame = simulatedFrame(3, 20'000);
  const std::vector<TrackFit> host = refitted(frame, {}, Kernels::host);
  const std::vector<TrackFit> team = refitted(frame, {}, Kernels::team);
  ASSERT_GT(std::ranges::count_if(host, [](const TrackFit& fit) { return fit.dEdx > 0; }), 100);
  for (std::size_t track = 0; track < host.size(); ++track) {
    for (const auto member : {&TrackFit::pt, &TrackFit::phi, &TrackFit::tanl, &TrackFit::dca, &TrackFit::t0,
                              &TrackFit::dEdx, &TrackFit::rmsXY, &TrackFit::rmsZ})
      EXPECT_THAT(team[track].*member, testing::NanSensitiveDoubleNear(host[track].*member, 1e-3));
    EXPECT_EQ(team[track].charge, host[track].charge);
  }
}

}  // namespace
}  // namespace tpczip::test
