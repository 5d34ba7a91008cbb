#pragma once

#include <exception>

#include "ctf/ctf_file.hpp"
#include "ctf/dictionary.hpp"

namespace tpczip::detail::ctf {

/// A frame's triggers: the three columns as O2 stored them, and what they mean.
struct Triggers {
  std::array<Words, 3> stored;
  Words orbit;
  std::vector<std::uint16_t> crossing;
  std::vector<std::uint8_t> type;
};

/// An entry as it was read.
struct CtfFrame {
  Entry entry;
  std::vector<Payload> payloads;
  Triggers triggers;
  std::array<SharedTable, kBlocksWithTriggers> tables{};  ///< Of the blocks that have been decoded.
};

Triggers triggersMeantBy(std::array<Words, 3> stored, std::uint32_t firstOrbit);

/// Needs only the payloads of the three blocks of triggers.
Triggers triggersOf(CtfFrame& frame, const DictionaryCounts& external);

/// A frame on its way from payloads to columns.
struct FrameDecoding {
  CtfFrame frame;
  HostCompressedFrame columns;
  std::exception_ptr error;  ///< It names the block, but neither the file nor the entry.
};

/// Gives each frame its columns and triggers, or its error. The blocks of all frames are spread over the threads. The
/// columns get the header of the entry, and no digest. The entry's records get their idle words.
void decodeFrames(const ExecSpace& exec, std::span<FrameDecoding> frames, const DictionaryCounts& external,
                  unsigned threads);

}  // namespace tpczip::detail::ctf
