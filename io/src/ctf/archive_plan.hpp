#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ctf/ctf_file.hpp"

namespace tpczip::detail::ctf {

/// What an archive cuts out of a CTF file, and which frames it leaves there.
struct ArchivePlan {
  std::vector<bool> stays;                 ///< For each entry: whether its payloads stay in the rest.
  std::vector<Cut> cuts;                   ///< In the file's order.
  std::map<std::uint64_t, Words> splices;  ///< By entry, for those that have any.

  /// Nothing is cut out.
  static ArchivePlan allStay(const CtfFile& file) { return {std::vector(file.entries(), true), {}, {}}; }
};

/// If `framesMayStay`, those stay that would not pay for a group of their own. It proves that they can be read without
/// the cuts.
ArchivePlan planArchive(CtfFile& file, bool framesMayStay);

/// Throws if any of the `count` bytes from `offset` on are cut out. Gives the number of cuts before them.
std::size_t cutsBefore(const std::vector<Cut>& cuts, std::uint64_t offset, std::uint64_t count);

}  // namespace tpczip::detail::ctf
