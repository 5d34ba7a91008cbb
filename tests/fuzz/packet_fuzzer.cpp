#include <cstring>

#include "accepts.hpp"
#include "mutated_frame.hpp"
#include "packet/packet_start.hpp"
#include "support/resealed.hpp"

namespace {

/// Makes the size and all three checksums right again, so that damage reaches what lies behind them.
void resealPacket(std::vector<std::uint8_t>& packet, bool keepsSize) {
  tpczip::detail::PacketStart start;
  if (packet.size() < sizeof(start) + sizeof(start.ansChecksum)) return;
  const auto ans = packet.begin() + sizeof(start);
  std::ranges::copy(tpczip::test::resealed({ans, packet.end()}), ans);
  std::memcpy(&start, packet.data(), sizeof(start));
  std::memcpy(&start.ansChecksum, &packet[packet.size() - sizeof(start.ansChecksum)], sizeof(start.ansChecksum));
  if (!keepsSize) start.size = packet.size();
  start.checksum = tpczip::detail::checksumOfStart(start);
  std::memcpy(packet.data(), &start, sizeof(start));
}

/// Each is made once, since that takes far longer than refusing it.
std::vector<std::uint8_t> validPacket(tpczip::test::Changes& changes) {
  static std::map<const tpczip::test::ValidFrame*, std::vector<std::uint8_t>> packets;
  auto& fixture = tpczip::test::FuzzFixture::instance();
  const tpczip::test::ValidFrame& frame = fixture.valid(changes);
  std::vector<std::uint8_t>& packet = packets[&frame];
  if (packet.empty()) encodePacket(fixture.exec, frame.columns, fixture.host, packet);
  return packet;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  std::vector<std::uint8_t> packet = validPacket(changes);
  tpczip::Workspace& workspace = fixture.workspace(changes);
  const std::uint32_t choices = changes.take(1);
  if ((choices & 1) != 0) packet.resize(changes.take(2) % (2 * packet.size()));
  // The fuzzer `ans` has the rest to itself, so half of the runs change the start alone.
  changes.applyTo(
      std::span(packet).first((choices & 2) != 0 ? packet.size() : std::min(packet.size(), tpczip::kPacketStartBytes)));
  if ((choices & 4) == 0) resealPacket(packet, (choices & 8) != 0);
  packet.shrink_to_fit();
  tpczip::test::accepts([&] {
    const tpczip::PacketInfo info = tpczip::inspectPacket(packet);
    decodePacket(fixture.exec, packet, workspace, fixture.columns);
    if (info.size != packet.size() || info.header.digest != fixture.columns.header.digest) std::abort();
    decompress(fixture.exec, fixture.columns, {}, workspace, fixture.decoded);
  });
  return 0;
}
