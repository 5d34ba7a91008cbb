#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ctf/ctf_file.hpp"
#include "ctf/writing/new_block.hpp"
#include "ctf/writing/tree_writer.hpp"

namespace tpczip::detail::ctf {

/// The TPC's part of an entry that is to be written, and its header.
struct NewEntry {
  Labels labels;
  std::array<Words, 3> triggers{};   ///< As O2 stores them.
  std::uint32_t rows = kSectorRows;  ///< O2 may leave out the last ones, if they are empty.
  bool isBlank = false;

  // From `takeColumns`.
  O2Counters counters{};
  bool isCombined = false;
  std::uint64_t hash = 0;  ///< Of all that the entry says, however that is coded.

  // From `encode`.
  std::vector<NewBlock> blocks{};

  void takeColumns(const HostCompressedFrame& columns, unsigned threads);
  /// The same for an entry that was written. It decodes the columns, but needs no memory for them.
  void takeWritten(CtfFile& file, std::uint64_t index, unsigned threads);
  void encode(const HostCompressedFrame& columns, unsigned threads);
  /// For a tree with the branches of `addBranchesOfTpc`. The blocks are used up.
  void moveTo(TreeWriter& tree);
};

}  // namespace tpczip::detail::ctf
