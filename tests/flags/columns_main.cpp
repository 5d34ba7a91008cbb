// Built twice with very different compiler flags. `write MODEL FILE` stores this build's columns of a fixed frame;
// `check MODEL FILE` demands that the file holds the same, and decodes it.

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <string>

#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace {

/// Full-length tracks with qPt from -20 to 20 near time bin 114,000. Made with integers, so all builds agree on it.
tpczip::HostFrame lateFrame(std::uint32_t tracks) {
  const std::uint32_t clusters = tracks * tpczip::kRows;
  constexpr std::uint32_t kTracksASector = 500;
  tpczip::HostFrame frame;
  frame.allocate({}, {clusters, tracks, clusters, false});
  frame.solenoidBz = -5.00668F;
  frame.maxTimeBin = 114500;
  std::fill_n(frame.nClusters.data(), tpczip::kSectorRows, 0);
  std::fill_n(frame.nClusters.data(), tracks / kTracksASector * tpczip::kRows, kTracksASector);
  std::mt19937 random(1);
  for (std::uint32_t track = 0; track < tracks; ++track) {
    const int bend = static_cast<int>(track % 2561) - 1280;
    frame.qPt.data()[track] = static_cast<float>(bend) / 64;
    frame.ok.data()[track] = 1;
    frame.looper.data()[track] = 0;
    frame.nHits.data()[track] = tpczip::kRows;
    for (std::uint32_t row = 0; row < tpczip::kRows; ++row) {
      const std::uint32_t cluster =
          (track / kTracksASector * tpczip::kRows + row) * kTracksASector + track % kTracksASector;
      frame.time.data()[cluster] = 114000 * 64 + track - row * (track % 150) + random() % 64;
      frame.pad.data()[cluster] = 4000 + bend * static_cast<int>(row * row) / 8192 + random() % 64;
      frame.sigmaTime.data()[cluster] = random() % 40;
      frame.sigmaPad.data()[cluster] = random() % 40;
      frame.qMax.data()[cluster] = random() % 1200;
      frame.qTot.data()[cluster] = random() % 30000;
      frame.flags.data()[cluster] = random() % 16;
      const std::uint32_t hit = (track + 1) * tpczip::kRows - 1 - row;
      frame.hitCluster.data()[hit] = cluster;
      frame.hitState.data()[hit] = 0;
    }
  }
  return frame;
}

/// No encoder changes legs, and this frame stays in its sectors. So the columns are bent to do both, and the digests of
/// what each variant makes of them stand for the rest of O2's model. In the last field, its numbers are subnormal.
std::string digestsOfBentColumns(tpczip::DeviceCompressedFrame& columns, tpczip::Workspace& workspace) {
  const tpczip::ExecSpace exec;
  tpczip::HostCompressedFrame host;
  toHost(exec, columns, host);
  exec.fence();
  constexpr std::array<std::uint8_t, 4> kSteps{1, 35, 36, 18};
  for (std::size_t at = 0; at < host.sliceLegDiffA.size(); at += 101) host.sliceLegDiffA.data()[at] = kSteps.at(at % 4);
  std::string digests;
  for (const std::uint32_t model :
       {tpczip::kTrackModelO2, tpczip::kTrackModelO2Angles2026, tpczip::kTrackModelO2NoClamps}) {
    for (const float field : {-5.00668F, 0.0F, 1e-35F}) {
      host.header.trackModel = model;
      host.header.solenoidBz = field;
      tpczip::DeviceCompressedFrame bent;
      tpczip::DeviceFrame frame;
      toDevice(exec, host, bent);
      adoptColumns(exec, bent, {}, workspace, frame);
      digests += std::to_string(bent.header.digest) + " ";
    }
  }
  return digests;
}

int run(const std::string& action, bool o2, const std::string& path) {
  const tpczip::ExecSpace exec;
  tpczip::Workspace workspace;
  tpczip::DeviceFrame frame;
  tpczip::DeviceCompressedFrame columns;
  tpczip::Bytes<tpczip::DeviceSpace> coded;
  tpczip::Bytes<tpczip::MirrorSpace> own;
  const tpczip::HostFrame input = lateFrame(o2 ? 1500 : 10000);
  toDevice(exec, input, frame);
  tpczip::CompressionSettings settings = tpczip::kLossy;
  settings.model = o2 ? tpczip::TrackModel::o2 : tpczip::TrackModel::helix;
  compress(exec, frame, settings, workspace, columns);
  encodeAns(exec, columns, workspace, coded);
  toHost(exec, coded, own);
  exec.fence();
  // The coded bytes stand for the columns, which come back from them exactly.
  const std::string digests = o2 ? digestsOfBentColumns(columns, workspace) : "";
  const std::string bytes = std::string(own.view.data(), own.view.data() + own.view.size()) + digests;
  if (action == "write") {
    std::ofstream file(path, std::ios::binary);
    return file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush() ? 0 : 1;
  }

  std::ifstream file(path, std::ios::binary);
  const std::string other{std::istreambuf_iterator<char>(file), {}};
  own.allocate(exec, other.size() - std::min(other.size(), digests.size()));
  std::copy_n(other.begin(), own.view.size(), own.view.data());
  toDevice(exec, own, coded);
  decodeAns(exec, columns.header, coded.view, workspace, columns);
  decompress(exec, columns, {}, workspace, frame);
  if (other == bytes && columns.header.nTracks == input.qPt.size()) return 0;
  std::cerr << path << ": holds other columns than this build makes\n";
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos;
    if (argc == 4) return run(argv[1], std::string(argv[2]) == "o2", argv[3]);
    std::cerr << "usage: columns_main write|check helix|o2 FILE\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
