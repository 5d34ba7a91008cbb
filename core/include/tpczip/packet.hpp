#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/error.hpp"
#include "tpczip/workspace.hpp"

// A packet is a compressed frame and its header as one run of bytes in host memory: docs/specs/packet-format.md.
namespace tpczip {

/// The bytes at a packet's start that `inspectPacket` needs.
inline constexpr std::size_t kPacketStartBytes = 144;

struct PacketInfo {
  FrameHeader header;
  std::uint64_t size = 0;  ///< Of the whole packet, in bytes.
};

/// Entropy-codes the columns, and puts the header in front. Waits for `exec`, and throws Error for bad input.
void encodePacket(const ExecSpace& exec, const DeviceCompressedFrame& compressed, Workspace& workspace,
                  std::vector<std::uint8_t>& packet);

/// Gives back exactly what `encodePacket` took. `packet` is one whole packet, at any address. Waits for `exec`, and
/// throws Error if the packet is damaged or too new; the values of `compressed` are then unspecified.
void decodePacket(const ExecSpace& exec, std::span<const std::uint8_t> packet, Workspace& workspace,
                  DeviceCompressedFrame& compressed);

/// Checks a packet's start alone, so that a receiver knows how much is to come and can refuse a frame that is too
/// large.
PacketInfo inspectPacket(std::span<const std::uint8_t> start);

}  // namespace tpczip
