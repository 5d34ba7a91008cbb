#pragma once

#include "ctf/block_coding.hpp"

namespace tpczip::detail::ctf {

struct NewBlock {
  BlockRecord record;
  Words payload;
};

/// In ANS 1.0, with its own dictionary, or packed if that is smaller. `valueBytes` is the size of the block's type.
NewBlock newBlock(const BlockValues& values, std::uint32_t count, std::uint32_t valueBytes);

}  // namespace tpczip::detail::ctf
