#include "ctf/dictionary.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr const char* kDatabaseObject = "TPC/Calib/CTFDictionaryTree";

std::string describe(const DictionaryId& id) {
  return "the stamp " + std::to_string(id.stamp) + " (version " + std::to_string(id.majorVersion) + "." +
         std::to_string(id.minorVersion) + (id.combined ? ", combined columns)" : ", separate columns)");
}

}  // namespace

const Key* findDictionary(const RootFile& file) {
  const Key* key = file.find("ccdb_object");
  return key != nullptr ? key : file.find("ctf_dictionary");
}

Dictionary readDictionary(const std::filesystem::path& path) {
  return within("the dictionary " + path.string(), [&] {
    const RootFile file(path);
    const Key* key = findDictionary(file);
    if (key == nullptr) failFile("is not a dictionary: it has neither ccdb_object nor ctf_dictionary");
    if (key->className != "TTree") {
      failFile(std::string("is of the old form, an image of O2's memory; get the tree ") + kDatabaseObject +
               " from ALICE's conditions database (CCDB)");
    }
    TpcBranches branches(file, *key);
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

void checkDictionary(const DictionaryId& needed, const Dictionary* dictionary, std::uint64_t creationTime) {
  if (needed.stamp == 0) failFile("is damaged: a block has no dictionary, and the frame names no external one");
  if (dictionary != nullptr && dictionary->id == needed) return;
  failFile("needs the dictionary with " + describe(needed) +
           (dictionary != nullptr ? ", but " + printable(dictionary->path) + " has " + describe(dictionary->id) : "") +
           ": download " + kDatabaseObject + " for the time " + std::to_string(creationTime) +
           " from ALICE's conditions database (CCDB, alice-ccdb.cern.ch), and name it with --dictionary");
}

}  // namespace tpczip::detail::ctf
