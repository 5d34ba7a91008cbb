// Prints a hash of each column, and of the entropy-coded bytes, for each frame of a cluster file under many settings.
// It also decodes each result, which checks the frame's digest. Every back end must print the same.

#include <iostream>
#include <string>
#include <vector>

#include "tpczip/codec.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::test {
namespace {

template <class View>
void printHash(const std::string& label, std::string_view name, const View& values) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a, a value at a time.
  for (std::size_t at = 0; at < values.size(); ++at) hash = (hash ^ values(at)) * 0x100000001B3;
  std::cout << label << ' ' << name << ' ' << values.size() << ' ' << hash << '\n';
}

std::vector<CompressionSettings> settingsToCover() {
  std::vector<CompressionSettings> all(8, kLossy);
  for (unsigned modes = 0; modes < 8; ++modes) {
    all[modes].truncate = (modes & 1) != 0;
    all[modes].differences = (modes & 2) != 0;
    all[modes].trackModel = (modes & 4) != 0;
  }
  for (const SortOrder order : {SortOrder::pad, SortOrder::zTimePad, SortOrder::zPadTime, SortOrder::none}) {
    all.emplace_back(kLossy).sortOrder = order;
  }
  for (const Rejection rejection : {Rejection::none, Rejection::B}) all.emplace_back(kLossy).rejection = rejection;
  all.emplace_back(kLossy).model = TrackModel::o2;
  all.emplace_back(kLossy).findTracks = true;
  return all;
}

void printHashes(const std::string& label, const DeviceFrame& frame, const CompressionSettings& settings,
                 Kernels kernels) {
  const ExecSpace exec;
  Workspace workspace(kernels);
  DeviceCompressedFrame columns;
  DeviceCompressedFrame decodedColumns;
  Bytes<DeviceSpace> coded;
  DeviceFrame decoded;
  compress(exec, frame, settings, workspace, columns);
  encodeAns(exec, columns, workspace, coded);
  decodeAns(exec, columns.header, coded.view, workspace, decodedColumns);
  decompress(exec, decodedColumns, {}, workspace, decoded);

  HostCompressedFrame hostColumns;
  Bytes<MirrorSpace> hostCoded;
  HostFrame hostDecoded;
  toHost(exec, columns, hostColumns);
  toHost(exec, coded, hostCoded);
  toHost(exec, decoded, hostDecoded);
  exec.fence();
  forEachColumn([&](ColumnInfo column, const auto& values) { printHash(label, column.name, values); }, hostColumns);
  printHash(label, "ans", hostCoded.view);
  // The frame's digest does not see the order in a row.
  printHash(label, "decoded/time", hostDecoded.time);
  printHash(label, "decoded/pad", hostDecoded.pad);
  std::cout << label << " digest " << columns.header.digest << '\n';
}

void printHashesOfFile(const char* path, Kernels kernels) {
  const ExecSpace exec;
  FileReader reader(path);
  HostFrame hostFrame;
  DeviceFrame frame;
  for (const std::string& name : reader.frames()) {
    reader.read(exec, name, hostFrame);
    toDevice(exec, hostFrame, frame);
    int index = 0;
    for (const CompressionSettings& settings : settingsToCover()) {
      printHashes(name + " settings" + std::to_string(index++), frame, settings, kernels);
    }
  }
}

}  // namespace
}  // namespace tpczip::test

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool inTeams = argc == 3 && std::string(argv[2]) == "team";
  if (argc != 2 && !inTeams) throw std::invalid_argument("usage: column_digests CLUSTERS.h5 [team]");
  tpczip::test::printHashesOfFile(argv[1], inTeams ? tpczip::Kernels::team : tpczip::Kernels::automatic);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
