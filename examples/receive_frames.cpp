// Decodes a stream of packets from standard input, and needs no HDF5: send_frames ARCHIVE.h5 | receive_frames

#include <iostream>
#include <tpczip/codec.hpp>
#include <tpczip/packet.hpp>

namespace {

/// Reads until `bytes` has `size` of them, or the stream ends.
void receiveUpTo(std::vector<std::uint8_t>& bytes, std::size_t size) {
  const std::size_t before = bytes.size();
  bytes.resize(size);
  std::cin.read(reinterpret_cast<char*>(bytes.data() + before), static_cast<std::streamsize>(size - before));
  bytes.resize(before + std::cin.gcount());
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const tpczip::ExecSpace exec;
  tpczip::Workspace workspace;
  tpczip::DeviceCompressedFrame columns;
  tpczip::DeviceFrame frame;
  std::vector<std::uint8_t> packet;

  while (std::cin.peek() != std::istream::traits_type::eof()) {
    packet.clear();
    receiveUpTo(packet, tpczip::kPacketStartBytes);
    receiveUpTo(packet, tpczip::inspectPacket(packet).size);
    tpczip::decodePacket(exec, packet, workspace, columns);
    tpczip::decompress(exec, columns, {}, workspace, frame);
    std::cout << frame.time.size() << " clusters from " << packet.size() << " bytes\n";
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
