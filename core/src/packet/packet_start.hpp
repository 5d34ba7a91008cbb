#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "tpczip/packet.hpp"

namespace tpczip::detail {

static_assert(std::endian::native == std::endian::little, "a packet's start is read and written as it lies in memory");

inline constexpr std::array<char, 8> kPacketMagic{'T', 'P', 'C', 'Z', 'P', 'A', 'C', 'K'};
inline constexpr std::uint32_t kPacketVersion = 1;

/// What precedes the `ans` bytes in a packet.
struct PacketStart {
  std::array<char, 8> magic = kPacketMagic;
  std::uint32_t version = kPacketVersion;
  std::uint32_t trackModel = 0;
  std::uint64_t size = 0;
  std::uint64_t nTracks = 0;
  std::uint64_t nFoundTracks = 0;
  std::uint64_t nAttachedClusters = 0;
  std::uint64_t nUnattachedClusters = 0;
  std::uint64_t nInputClusters = 0;
  std::uint64_t nRejectedClusters = 0;
  std::uint64_t nLostClusters = 0;
  std::uint64_t nClampedClusters = 0;
  std::uint64_t nCappedValues = 0;
  std::uint64_t digest = 0;
  float solenoidBz = 0;
  std::int32_t maxTimeBin = 0;
  float rejectQPtB5 = 0;
  std::uint32_t bitsCharge = 0;
  std::uint32_t bitsWidth = 0;
  std::uint8_t nCompressionModes = 0;
  std::uint8_t sortOrder = 0;
  std::uint8_t rejection = 0;
  std::uint8_t settingsKnown = 0;
  std::uint64_t ansChecksum = 0;  ///< A copy of the packet's last word, which ties the columns to this header.
  std::uint64_t checksum = 0;
};

static_assert(sizeof(PacketStart) == kPacketStartBytes);

/// Of all that precedes `start.checksum`.
std::uint64_t checksumOfStart(const PacketStart& start);

/// Throws for a header that no reader would accept.
PacketStart packetStartFor(const FrameHeader& header, std::uint64_t size, std::uint64_t ansChecksum);

/// Throws unless `bytes` begin with a start that is intact and of this version, and whose size is possible.
PacketStart readPacketStart(std::span<const std::uint8_t> bytes);

/// Throws unless it is a valid one.
FrameHeader headerIn(const PacketStart& start);

}  // namespace tpczip::detail
