#include "tpczip/packet.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <cstring>
#include <string>

#include "packet/packet_start.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip {
namespace {

std::uint64_t lastWordOfPacket(std::span<const std::uint8_t> packet) {
  std::uint64_t word = 0;
  std::memcpy(&word, packet.last(sizeof(word)).data(), sizeof(word));
  return word;
}

template <class Byte>
Kokkos::View<Byte*, Kokkos::HostSpace> ansBytesOfPacket(std::span<Byte> packet) {
  const std::span<Byte> bytes = packet.subspan(kPacketStartBytes);
  return Kokkos::View<Byte*, Kokkos::HostSpace>(bytes.data(), bytes.size());
}

}  // namespace

void encodePacket(const ExecSpace& exec, const DeviceCompressedFrame& compressed, Workspace& workspace,
                  std::vector<std::uint8_t>& packet) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::encodePacket");
  Bytes<DeviceSpace> coded;
  encodeAns(exec, compressed, workspace, coded);
  packet.resize(kPacketStartBytes + coded.view.size());
  Kokkos::deep_copy(exec, ansBytesOfPacket(std::span(packet)), coded.view);
  exec.fence("tpczip::encodePacket");
  const detail::PacketStart start = detail::packetStartFor(compressed.header, packet.size(), lastWordOfPacket(packet));
  std::memcpy(packet.data(), &start, sizeof(start));
}

void decodePacket(const ExecSpace& exec, std::span<const std::uint8_t> packet, Workspace& workspace,
                  DeviceCompressedFrame& compressed) try {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decodePacket");
  const detail::PacketStart start = detail::readPacketStart(packet);
  if (packet.size() != start.size) {
    detail::failData("has " + std::to_string(packet.size()) + " bytes, but its header says " +
                     std::to_string(start.size));
  }
  if (lastWordOfPacket(packet) != start.ansChecksum) detail::failData("its end is damaged, or that of another packet");
  const auto coded =
      Kokkos::create_mirror_view_and_copy(Kokkos::view_alloc(exec, DeviceSpace()), ansBytesOfPacket(packet));
  decodeAns(exec, detail::headerIn(start), coded, workspace, compressed);
} catch (const Error& error) {
  throw error.within("packet");
}

PacketInfo inspectPacket(std::span<const std::uint8_t> start) try {
  const detail::PacketStart fields = detail::readPacketStart(start);
  return {detail::headerIn(fields), fields.size};
} catch (const Error& error) {
  throw error.within("packet");
}

}  // namespace tpczip
