#include "ctf/dictionary.hpp"

#include <optional>

#include "tpczip/file_survey.hpp"
#include "tpczip/internal/counting_words.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr const char* kDatabaseObject = "TPC/Calib/CTFDictionaryTree";

std::string describe(const DictionaryId& id) {
  return "the stamp " + std::to_string(id.stamp) + " (version " + std::to_string(id.majorVersion) + "." +
         std::to_string(id.minorVersion) + (id.combined ? ", combined columns)" : ", separate columns)");
}

TpcBranches branchesOfDictionary(const RootFile& file) {
  const Key* key = findDictionary(file);
  if (key == nullptr) failFile("is not a dictionary: it has neither ccdb_object nor ctf_dictionary");
  if (key->className != "TTree") {
    failFile(std::string("is of the old form, an image of O2's memory, and not the tree ") + kDatabaseObject);
  }
  return {file, *key};
}

/// Nothing for a ROOT file of another kind that lies in a folder: the CTF files themselves may be there.
std::optional<DictionaryId> idOfDictionary(const std::filesystem::path& path, bool isInFolder) {
  return within(path.string(), [&]() -> std::optional<DictionaryId> {
    const RootFile file(path);
    if (isInFolder && findDictionary(file) == nullptr) return std::nullopt;
    return branchesOfDictionary(file).dictionaryId(0);
  });
}

void checkHasStamp(const DictionaryId& needed) {
  if (needed.stamp == 0) failFile("is damaged: a block has no dictionary, and the frame names no external one");
}

}  // namespace

const Key* findDictionary(const RootFile& file) {
  if (file.find("ctf") != nullptr) return nullptr;
  const Key* key = file.find("ccdb_object");
  return key != nullptr ? key : file.find("ctf_dictionary");
}

Dictionary readDictionary(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    const RootFile file(path);
    TpcBranches branches = branchesOfDictionary(file);
    Dictionary dictionary{path.string(), branches.dictionaryId(0), {}};
    const std::vector<BlockRecord> records = branches.records(0, 0);
    for (std::size_t block = 0; block < kColumnBlocks; ++block) {
      within(blockPlace(block), [&] {
        const Words words = branches.payload(0, block, records[block]).words;
        dictionary.counts[block] =
            ExternalCounts(countsFrom(std::span(words).first(records[block].dictionaryWords), records[block].min));
      });
    }
    return dictionary;
  });
}

Dictionary chooseDictionary(const DictionaryId& needed, const std::vector<std::filesystem::path>& named,
                            std::uint64_t creationTime) {
  constexpr std::size_t kMostNamedInError = 4;
  checkHasStamp(needed);
  std::vector<std::string> others;
  for (const std::filesystem::path& place : named) {
    const std::size_t before = others.size();
    for (const std::filesystem::path& path : filesForDictionaries({place})) {
      try {
        const std::optional<DictionaryId> id = idOfDictionary(path, path != place);
        if (id == needed) return readDictionary(path);
        if (id) others.push_back(printable(path.string()) + " has " + describe(*id));
      } catch (const Error& error) {
        others.insert(others.begin(), error.what());  // First, since this may be the one that was meant.
      }
    }
    if (others.size() == before) others.push_back(printable(place.string()) + " holds no dictionary");
  }
  if (const std::size_t all = others.size(); all > kMostNamedInError + 1) {
    others.resize(kMostNamedInError);
    others.push_back(withCommas(all - kMostNamedInError) + " more will not do either");
  }
  failFile("needs the dictionary with " + describe(needed) + ": download " + kDatabaseObject + " for the time " +
           std::to_string(creationTime) +
           " from ALICE's conditions database (CCDB, alice-ccdb.cern.ch), and name it with --dictionary" +
           (others.empty() ? "" : "; " + joined(others, "; ")));
}

void checkSameDictionary(const DictionaryId& needed, const Dictionary& chosen) {
  checkHasStamp(needed);
  if (needed == chosen.id) return;
  failFile("needs the dictionary with " + describe(needed) + ", but another entry of the file needs that with " +
           describe(chosen.id) + "; --frames can choose the entries of one dictionary");
}

}  // namespace tpczip::detail::ctf
