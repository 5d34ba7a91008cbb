// Reads a CTF file, or any other that tpczip knows, into Views on the device: read_clusters o2_ctf_run.root

#include <iostream>
#include <tpczip/cluster_reader.hpp>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  tpczip::ClusterReader reader(argc == 2 ? argv[1] : "o2_ctf_run.root");
  tpczip::DeviceFrame frame;
  for (const std::string& name : reader.frames()) {
    reader.read(name, frame);  // frame.time, frame.pad, frame.qTot and the others are now Views on the device.
    std::cout << name << ": " << frame.time.size() << " clusters\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
