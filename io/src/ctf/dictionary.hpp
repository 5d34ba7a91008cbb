#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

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

/// The first of the dictionaries in the files and folders `named` that is the one needed. Throws if there is none,
/// saying where to get it and why each of the others will not do.
Dictionary chooseDictionary(const DictionaryId& needed, const std::vector<std::filesystem::path>& named,
                            std::uint64_t creationTime);

/// For a later frame of a file that has chosen its dictionary.
void checkSameDictionary(const DictionaryId& needed, const Dictionary& chosen);

}  // namespace tpczip::detail::ctf
