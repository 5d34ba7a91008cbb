#pragma once

#include <array>

#include "ctf/symbol_table.hpp"
#include "ctf/tpc_branches.hpp"

namespace tpczip::detail::ctf {

/// The counts of an external dictionary, for each block. Those of the triggers have none.
using DictionaryCounts = std::array<ExternalCounts, kBlocksWithTriggers>;

struct Dictionary {
  std::string path;
  DictionaryId id;
  DictionaryCounts counts;
};

/// The key of the object that makes `file` a dictionary, or null.
const Key* findDictionary(const RootFile& file);

/// Its errors name the file.
Dictionary readDictionary(const std::filesystem::path& path);

/// Throws, saying where to get the right one, unless `dictionary` is the one that is needed. It may be null.
void checkDictionary(const DictionaryId& needed, const Dictionary* dictionary, std::uint64_t creationTime);

}  // namespace tpczip::detail::ctf
