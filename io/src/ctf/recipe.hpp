#pragma once

#include "ctf/frame_decoding.hpp"

namespace tpczip::detail::ctf {

// A recipe says how to make the payloads of a frame's 23 blocks again from its columns. docs/specs/ctf-format.md has
// its layout.

struct Recipe {
  Words words;
  std::size_t keptPayloads = 0;  ///< Those that would not come back, and that it holds as they are.
};

/// Codes the columns again, with the tables that decoded the frame, and compares each payload with the frame's.
Recipe provenRecipe(const CtfFrame& frame, const HostCompressedFrame& columns, unsigned threads);

/// The same recipe, but for those embedded dictionaries that the columns give exactly. A proven recipe lacks them
/// already.
Words withoutDictionaries(const Words& recipe, const HostCompressedFrame& columns, unsigned threads);

/// Whether both promise the same payloads at the same places, however they make them.
bool promiseSamePayloads(const Words& recipe, const Words& other);

/// Throws, naming the block, unless each payload has the hash that it had in the original.
std::vector<Payload> remakePayloads(const Words& recipe, const HostCompressedFrame& columns,
                                    const DictionaryCounts& external, unsigned threads);

}  // namespace tpczip::detail::ctf
