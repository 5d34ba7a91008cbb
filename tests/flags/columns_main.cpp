// Built twice with very different compiler flags. `write FILE` stores this build's columns of a fixed frame;
// `check FILE` demands that the file holds the same, and decodes it.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace {

constexpr std::uint32_t kTracks = 10000;

/// Full-length tracks with qPt from -20 to 20 near time bin 114,000. Made with integers, so all builds agree on it.
tpczip::HostFrame lateFrame() {
  constexpr std::uint32_t kClusters = kTracks * tpczip::kRows;
  constexpr std::uint32_t kTracksASector = 500;
  tpczip::HostFrame frame;
  frame.allocate({}, {kClusters, kTracks, kClusters, false});
  frame.solenoidBz = -5.00668F;
  frame.maxTimeBin = 114500;
  std::fill_n(frame.nClusters.data(), tpczip::kSectorRows, 0);
  std::fill_n(frame.nClusters.data(), kTracks / kTracksASector * tpczip::kRows, kTracksASector);
  std::mt19937 random(1);
  for (std::uint32_t track = 0; track < kTracks; ++track) {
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

int run(const std::string& action, const std::string& path) {
  const tpczip::ExecSpace exec;
  tpczip::Workspace workspace;
  tpczip::DeviceFrame frame;
  tpczip::DeviceCompressedFrame columns;
  tpczip::Bytes<tpczip::DeviceSpace> coded;
  tpczip::Bytes<tpczip::MirrorSpace> own;
  const tpczip::HostFrame input = lateFrame();
  toDevice(exec, input, frame);
  compress(exec, frame, {}, workspace, columns);
  encodeAns(exec, columns, workspace, coded);
  toHost(exec, coded, own);
  exec.fence();
  // The coded bytes stand for the columns, which come back from them exactly.
  const std::vector<char> bytes(own.view.data(), own.view.data() + own.view.size());
  if (action == "write") {
    std::ofstream file(path, std::ios::binary);
    return file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush() ? 0 : 1;
  }

  std::ifstream file(path, std::ios::binary);
  const std::vector<char> other{std::istreambuf_iterator<char>(file), {}};
  own.allocate(exec, other.size());
  std::copy(other.begin(), other.end(), own.view.data());
  toDevice(exec, own, coded);
  decodeAns(exec, columns.header, coded.view, workspace, columns);
  decompress(exec, columns, {}, workspace, frame);
  if (other == bytes && columns.header.nTracks == kTracks) return 0;
  std::cerr << path << ": holds other columns than this build makes\n";
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos;
    if (argc == 3) return run(argv[1], argv[2]);
    std::cerr << "usage: columns_main write|check FILE\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
