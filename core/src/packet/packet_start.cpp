#include "packet/packet_start.hpp"

#include <cstring>
#include <string>

#include "coders/container.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {
namespace {

void checkPacketField(const char* name, std::uint64_t value, std::uint64_t most) {
  if (value <= most) return;
  failData(std::string(name) + ": " + std::to_string(value) + " is not from 0 to " + std::to_string(most));
}

void checkPacketHeader(const FrameHeader& header) {
  constexpr std::uint32_t kMostBits = 16;
  checkHeader(header);
  checkPacketField("sortOrder", static_cast<unsigned>(header.sortOrder), static_cast<unsigned>(SortOrder::none));
  checkPacketField("rejection", static_cast<unsigned>(header.rejection), static_cast<unsigned>(Rejection::B));
  checkPacketField("bitsCharge", header.bitsCharge, kMostBits);
  checkPacketField("bitsWidth", header.bitsWidth, kMostBits);
}

/// The fields that both have under one name and type.
template <class From, class To>
void copyPacketFields(const From& from, To& to) {
  to.trackModel = from.trackModel;
  to.nTracks = from.nTracks;
  to.nFoundTracks = from.nFoundTracks;
  to.nAttachedClusters = from.nAttachedClusters;
  to.nUnattachedClusters = from.nUnattachedClusters;
  to.nInputClusters = from.nInputClusters;
  to.nRejectedClusters = from.nRejectedClusters;
  to.nLostClusters = from.nLostClusters;
  to.nClampedClusters = from.nClampedClusters;
  to.nCappedValues = from.nCappedValues;
  to.digest = from.digest;
  to.solenoidBz = from.solenoidBz;
  to.maxTimeBin = from.maxTimeBin;
  to.rejectQPtB5 = from.rejectQPtB5;
  to.bitsCharge = from.bitsCharge;
  to.bitsWidth = from.bitsWidth;
}

}  // namespace

std::uint64_t checksumOfStart(const PacketStart& start) {
  const auto words = std::bit_cast<std::array<std::uint64_t, sizeof(start) / sizeof(std::uint64_t)>>(start);
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index + 1 < words.size(); ++index) sum += ans::checksumTerm(words[index], index);
  return sum;
}

PacketStart packetStartFor(const FrameHeader& header, std::uint64_t size, std::uint64_t ansChecksum) {
  checkPacketHeader(header);
  PacketStart start{.size = size,
                    .nCompressionModes = static_cast<std::uint8_t>(header.nCompressionModes),
                    .sortOrder = static_cast<std::uint8_t>(header.sortOrder),
                    .rejection = static_cast<std::uint8_t>(header.rejection),
                    .settingsKnown = static_cast<std::uint8_t>(header.settingsKnown),
                    .ansChecksum = ansChecksum};
  copyPacketFields(header, start);
  start.checksum = checksumOfStart(start);
  return start;
}

PacketStart readPacketStart(std::span<const std::uint8_t> bytes) {
  PacketStart start;
  if (bytes.size() < sizeof(start)) failData("is cut short, at " + std::to_string(bytes.size()) + " bytes");
  std::memcpy(&start, bytes.data(), sizeof(start));
  if (start.magic != kPacketMagic) failData("does not start with TPCZPACK, so it is no packet of tpczip's");
  // A later version may have its checksum elsewhere.
  if (start.version > kPacketVersion) {
    throw Error(ErrorKind::tooNew,
                "version: " + std::to_string(start.version) + " is too new for this release, or damaged");
  }
  if (start.checksum != checksumOfStart(start)) failData("the checksum of its header differs: it is damaged");
  if (start.version == 0) failData("version: is 0");
  // No coder takes more than the raw columns, so a receiver may allocate this size.
  if (start.size < sizeof(start) + sizeof(start.ansChecksum) ||
      start.size > sizeof(start) + ans::rawSize(headerIn(start))) {
    failData("size: " + std::to_string(start.size) + " bytes cannot be those of this frame");
  }
  return start;
}

FrameHeader headerIn(const PacketStart& start) {
  checkPacketField("settingsKnown", start.settingsKnown, 1);
  FrameHeader header{.nCompressionModes = start.nCompressionModes,
                     .sortOrder = static_cast<SortOrder>(start.sortOrder),
                     .rejection = static_cast<Rejection>(start.rejection),
                     .settingsKnown = start.settingsKnown != 0};
  copyPacketFields(start, header);
  checkPacketHeader(header);
  return header;
}

}  // namespace tpczip::detail
