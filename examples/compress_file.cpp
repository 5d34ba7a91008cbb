// Compresses each frame of a cluster file without loss: compress_file IN.h5 OUT.h5

#include <iostream>
#include <tpczip/codec.hpp>
#include <tpczip/file_writer.hpp>
#include <tpczip/mirror.hpp>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 3) {
    std::cerr << "usage: compress_file IN.h5 OUT.h5\n";
    return 2;
  }
  const tpczip::ExecSpace exec;
  tpczip::Workspace workspace;
  tpczip::HostFrame hostFrame;
  tpczip::DeviceFrame frame;
  tpczip::DeviceCompressedFrame columns;
  tpczip::HostCompressedFrame hostColumns;

  tpczip::FileReader reader(argv[1]);
  tpczip::FileWriter writer(argv[2], tpczip::FileKind::compressed, {}, &reader);
  for (const std::string& name : reader.frames()) {
    reader.read(exec, name, hostFrame);
    tpczip::toDevice(exec, hostFrame, frame);
    tpczip::compress(exec, frame, {}, workspace, columns);
    tpczip::toHost(exec, columns, hostColumns);
    exec.fence();
    writer.write(name, hostColumns);
  }
  writer.commit();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
