#include "tpczip/packet.hpp"

#include <cstring>

#include "frames.hpp"
#include "packet/packet_start.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

ByteVector packetOf(const HostCompressedFrame& columns) {
  const ExecSpace exec;
  Workspace workspace;
  DeviceCompressedFrame device;
  toDevice(exec, columns, device);
  ByteVector packet(1'000'000, 0xAB);  // What an earlier frame left must not show.
  encodePacket(exec, device, workspace, packet);
  return packet;
}

HostCompressedFrame columnsOfPacket(std::span<const std::uint8_t> packet) {
  Workspace workspace;
  DeviceCompressedFrame device;
  decodePacket(ExecSpace(), packet, workspace, device);
  return hostCopy(device);
}

template <class T>
T packetField(const ByteVector& packet, std::size_t offset) {
  T value{};
  std::memcpy(&value, &packet.at(offset), sizeof(value));
  return value;
}

/// With the header's checksum made right again.
ByteVector withChangedStart(ByteVector packet, const std::function<void(detail::PacketStart&)>& change) {
  auto start = packetField<detail::PacketStart>(packet, 0);
  change(start);
  start.checksum = detail::checksumOfStart(start);
  std::memcpy(packet.data(), &start, sizeof(start));
  return packet;
}

/// Every field of its header has a value of its own.
HostCompressedFrame columnsWithBusyHeader() {
  HostCompressedFrame columns = compressed(simulatedFrame(3, 3000), lossy({.sortOrder = SortOrder::zPadTime,
                                                                           .rejectQPtB5 = 7.5,
                                                                           .chargeBits = 5,
                                                                           .widthBits = 6,
                                                                           .model = TrackModel::o2}));
  columns.header.nFoundTracks = 2;
  columns.header.nLostClusters = 11;
  columns.header.nClampedClusters = 12;
  columns.header.nCappedValues = 13;
  return columns;
}

TEST(Packet, GivesBackTheColumnsAndTheWholeHeader) {
  HostCompressedFrame imported = compressed(simulatedFrame(2, 500), lossless());
  imported.header.settingsKnown = false;
  for (const HostCompressedFrame& columns : {columnsWithBusyHeader(), imported, compressed(FrameBuilder().build())}) {
    const ByteVector packet = packetOf(columns);
    EXPECT_EQ(difference(columnsOfPacket(packet), columns), "");
    const PacketInfo info = inspectPacket(std::span(packet).first(kPacketStartBytes));
    EXPECT_EQ(info.header, columns.header);
    EXPECT_EQ(info.size, packet.size());
  }
}

TEST(Packet, MayLieAtAnyAddress) {
  const HostCompressedFrame columns = compressed(simulatedFrame(1, 20'000));
  ByteVector shifted = packetOf(columns);
  shifted.insert(shifted.begin(), 0);
  shifted.shrink_to_fit();
  EXPECT_EQ(difference(columnsOfPacket(std::span(shifted).subspan(1)), columns), "");
}

TEST(Packet, HasTheLayoutOfItsSpecification) {
  const HostCompressedFrame columns = columnsWithBusyHeader();
  const FrameHeader& header = columns.header;
  const ByteVector packet = packetOf(columns);
  EXPECT_EQ(std::string(packet.begin(), packet.begin() + 8), "TPCZPACK");
  const std::map<std::size_t, std::uint64_t> words{{16, packet.size()},
                                                   {24, header.nTracks},
                                                   {32, 2},
                                                   {40, header.nAttachedClusters},
                                                   {48, header.nUnattachedClusters},
                                                   {56, 3000},
                                                   {64, header.nRejectedClusters},
                                                   {72, 11},
                                                   {80, 12},
                                                   {88, 13},
                                                   {96, header.digest},
                                                   {128, packetField<std::uint64_t>(packet, packet.size() - 8)}};
  for (const auto& [offset, value] : words) EXPECT_EQ(packetField<std::uint64_t>(packet, offset), value) << offset;
  const std::map<std::size_t, std::int32_t> halves{{8, 1}, {12, 2}, {108, header.maxTimeBin}, {116, 5}, {120, 6}};
  for (const auto& [offset, value] : halves) EXPECT_EQ(packetField<std::int32_t>(packet, offset), value) << offset;
  EXPECT_EQ(packetField<float>(packet, 104), header.solenoidBz);
  EXPECT_EQ(packetField<float>(packet, 112), 7.5F);
  EXPECT_EQ(ByteVector(packet.begin() + 124, packet.begin() + 128), (ByteVector{7, 3, 1, 1}));
  EXPECT_EQ(ByteVector(packet.begin() + 144, packet.end()), ansEncoded(columns));

  std::uint64_t checksum = 0;
  for (std::uint64_t word = 0; word < 17; ++word) {
    const auto value = packetField<std::uint64_t>(packet, 8 * word);
    const std::uint64_t a = (value ^ ((word + 1) * 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
    const std::uint64_t b = (a ^ (a >> 32)) * 0x94D049BB133111EB;
    checksum += b ^ (b >> 32);
  }
  EXPECT_EQ(packetField<std::uint64_t>(packet, 136), checksum);
}

TEST(Packet, RefusesEveryChangedByteAndEveryOtherLength) {
  ByteVector packet = packetOf(compressed(simulatedFrame(1, 300)));
  std::mt19937 random(1);
  for (std::size_t at = 0; at < packet.size(); ++at) {
    ByteVector damaged = packet;
    damaged[at] ^= 1U << random() % 8;
    EXPECT_THROW(columnsOfPacket(damaged), Error) << at;
    expectError(ErrorKind::badData,
                "packet: ", [&] { columnsOfPacket(ByteVector(packet.data(), packet.data() + at)); });
  }
  packet.push_back(0);
  expectError(ErrorKind::badData, "but its header says", [&] { columnsOfPacket(packet); });
}

TEST(Packet, NamesWhatIsWrong) {
  using Start = detail::PacketStart;
  const ByteVector packet = packetOf(compressed(simulatedFrame(1, 1000)));
  const auto expectRefusal = [&](ErrorKind kind, const std::string& text, const std::function<void(Start&)>& change) {
    expectError(kind, text, [&] { inspectPacket(withChangedStart(packet, change)); });
  };
  expectRefusal(ErrorKind::badData, "no packet of tpczip's", [](Start& start) { start.magic[0] = 'X'; });
  expectRefusal(ErrorKind::tooNew, "packet: version: 2", [](Start& start) { start.version = 2; });
  expectRefusal(ErrorKind::tooNew, "packet: trackModel", [](Start& start) { start.trackModel = 99; });
  expectRefusal(ErrorKind::badData, "packet: size", [](Start& start) { start.size = 1 << 20; });
  expectRefusal(ErrorKind::badData, "packet: size", [](Start& start) { start.size = kPacketStartBytes; });
  expectRefusal(ErrorKind::badData, "packet: sortOrder: 5", [](Start& start) { start.sortOrder = 5; });
  expectRefusal(ErrorKind::badData, "nFoundTracks", [](Start& start) { start.nFoundTracks = start.nTracks + 1; });
  expectRefusal(ErrorKind::limit, "nInputClusters", [](Start& start) { start.nInputClusters = kMaxClusters + 1; });
  const ByteVector mixed = withChangedStart(packet, [](Start& start) { ++start.ansChecksum; });
  expectError(ErrorKind::badData, "that of another packet", [&] { columnsOfPacket(mixed); });
}

TEST(Packet, AResealedHeaderGivesAnErrorOrTheSameColumns) {
  const HostCompressedFrame columns = compressed(simulatedFrame(1, 1000));
  const ByteVector packet = packetOf(columns);
  std::mt19937 random(2);
  int refused = 0;
  constexpr int kTrials = 600;
  for (int trial = 0; trial < kTrials; ++trial) {
    ByteVector damaged = packet;
    damaged[random() % kPacketStartBytes] ^= 1 + random() % 255;
    try {
      HostCompressedFrame found = columnsOfPacket(withChangedStart(damaged, [](detail::PacketStart&) {}));
      found.header = columns.header;
      EXPECT_EQ(difference(found, columns), "") << trial;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kTrials / 2);
  EXPECT_LT(refused, kTrials);
}

}  // namespace
}  // namespace tpczip::test
