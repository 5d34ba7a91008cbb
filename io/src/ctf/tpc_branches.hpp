#pragma once

#include <optional>

#include "ctf/block.hpp"
#include "ctf/root_tree.hpp"

namespace tpczip::detail::ctf {

/// What names an external dictionary. A frame that needs none has the stamp 0.
struct DictionaryId {
  std::uint32_t stamp = 0;
  std::uint8_t majorVersion = 0;
  std::uint8_t minorVersion = 0;
  bool combined = false;

  bool operator==(const DictionaryId&) const = default;
};

/// A block's words, in the host's order of bytes.
struct Payload {
  Words words;
  std::optional<std::uint64_t> offset;  ///< Of the first in the file, unless they are compressed or embedded.
};

/// Where a block's words lie. Those in an embedded basket have neither place.
struct PayloadPlace {
  std::uint32_t block = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> offset{};
  std::optional<PackedPlace> packed{};
};

/// The TPC's branches, which the tree of a CTF file and that of a dictionary have alike.
class TpcBranches {
 public:
  /// Throws if the tree has only some of them, or an unknown number of blocks.
  TpcBranches(const RootFile& file, const Key& key);

  RootTree& tree() { return tree_; }
  /// Whether the tree has other detectors alone.
  [[nodiscard]] bool areAbsent() const { return blocks_ == 0; }

  template <class T>
  T header(const std::string& field, std::uint64_t entry, std::optional<T> ifMissing = std::nullopt) {
    const std::string name = "TPC_wrapper.mHeader." + field;
    return ifMissing && !tree_.has(name) ? *ifMissing : tree_.number<T>(name, entry);
  }

  DictionaryId dictionaryId(std::uint64_t entry);
  /// Not checked yet, apart from their lengths in words.
  std::vector<BlockRecord> records(std::uint64_t entry, std::uint32_t ansVersion);

  // Their errors do not name the block.
  PayloadPlace payloadPlace(std::uint64_t entry, std::size_t block, const BlockRecord& record);
  Payload payload(std::uint64_t entry, std::size_t block, const BlockRecord& record);

 private:
  RootTree tree_;
  std::string metadataBranch_;
  std::size_t blocks_ = 0;
};

}  // namespace tpczip::detail::ctf
