#pragma once

#include "ctf/ctf_file.hpp"
#include "ctf/dictionary.hpp"

namespace tpczip::detail::ctf {

/// A dictionary that codes the frames of `file` as `whole` does, and no others. It has the scaled frequencies of the
/// values that occur, and one symbol for each stretch of those that do not. It decodes all frames to find these.
DictionaryCounts prunedDictionary(CtfFile& file, const DictionaryCounts& whole);

}  // namespace tpczip::detail::ctf
