// Compresses and decompresses clusters that never leave the device, as in a reconstruction program.

#include <iostream>
#include <tpczip/codec.hpp>

namespace {

constexpr std::uint32_t kClustersInRow = 20;
constexpr std::uint32_t kClusters = tpczip::kSectorRows * kClustersInRow;

/// Stands in for a cluster finder. Each row is in the order of time, which is how it will come back.
void makeClusters(const tpczip::ExecSpace& exec, tpczip::DeviceFrame& frame) {
  frame.allocate(exec, {.clusters = kClusters});
  frame.solenoidBz = -5.0F;
  frame.maxTimeBin = 1000;
  Kokkos::deep_copy(exec, frame.nClusters, kClustersInRow);
  Kokkos::parallel_for(
      "makeClusters", Kokkos::RangePolicy<tpczip::ExecSpace>(exec, 0, kClusters), KOKKOS_LAMBDA(std::uint32_t i) {
        frame.time(i) = i % kClustersInRow * 3000 + i % 61;
        frame.pad(i) = i * 37 % 4000;
        frame.sigmaTime(i) = 20 + i % 7;
        frame.sigmaPad(i) = 15 + i % 5;
        frame.qMax(i) = 10 + i % 50;
        frame.qTot(i) = 40 + i % 200;
        frame.flags(i) = 0;
      });
}

std::uint32_t countDifferences(const tpczip::ExecSpace& exec, const tpczip::DeviceFrame& a,
                               const tpczip::DeviceFrame& b) {
  std::uint32_t differences = 0;
  Kokkos::parallel_reduce(
      "countDifferences", Kokkos::RangePolicy<tpczip::ExecSpace>(exec, 0, kClusters),
      KOKKOS_LAMBDA(std::uint32_t i, std::uint32_t& count) {
        const bool samePlace = a.time(i) == b.time(i) && a.pad(i) == b.pad(i) && a.flags(i) == b.flags(i);
        const bool sameWidths = a.sigmaTime(i) == b.sigmaTime(i) && a.sigmaPad(i) == b.sigmaPad(i);
        if (!samePlace || !sameWidths || a.qMax(i) != b.qMax(i) || a.qTot(i) != b.qTot(i)) ++count;
      },
      differences);
  return differences;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const tpczip::ExecSpace exec;
  tpczip::DeviceFrame frame;
  makeClusters(exec, frame);

  // Keep the workspace and the results from frame to frame: their memory is reused.
  tpczip::Workspace workspace;
  tpczip::DeviceCompressedFrame columns;
  tpczip::Bytes<tpczip::DeviceSpace> coded;
  const tpczip::CompressionSettings lossless;  // tpczip::kLossy has O2's settings.
  tpczip::compress(exec, frame, lossless, workspace, columns);
  tpczip::encodeAns(exec, columns, workspace, coded);

  tpczip::DeviceCompressedFrame decodedColumns;
  tpczip::DeviceFrame decoded;
  tpczip::decodeAns(exec, columns.header, coded.view, workspace, decodedColumns);
  tpczip::decompress(exec, decodedColumns, {}, workspace, decoded);

  const std::uint32_t differences = countDifferences(exec, frame, decoded);
  std::cout << kClusters << " clusters in " << coded.view.size() << " bytes; " << differences << " differ\n";
  return differences == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
