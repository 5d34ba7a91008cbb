// Writes the frames of an archive to standard output as packets: send_frames ARCHIVE.h5 | receive_frames

#include <iostream>
#include <tpczip/archive_reader.hpp>
#include <tpczip/codec.hpp>
#include <tpczip/packet.hpp>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 2) {
    std::cerr << "usage: send_frames ARCHIVE.h5\n";
    return 2;
  }
  const tpczip::ExecSpace exec;
  tpczip::Workspace workspace;
  tpczip::DeviceFrame frame;
  tpczip::DeviceCompressedFrame columns;
  std::vector<std::uint8_t> packet;

  tpczip::ArchiveReader archive(argv[1]);
  for (const std::string& name : archive.frames()) {
    archive.read(exec, name, {.withTracks = true, .filters = {}}, workspace, frame);
    // A reconstruction program would work on frame.time, frame.pad and the other Views here.
    tpczip::compress(exec, frame, {}, workspace, columns);
    tpczip::encodePacket(exec, columns, workspace, packet);
    std::cout.write(reinterpret_cast<const char*>(packet.data()), std::ssize(packet));
  }
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
