#pragma once

#include <map>
#include <optional>

#include "ctf/cursor.hpp"
#include "ctf/root_file.hpp"

namespace tpczip::detail::ctf {

/// Where bytes lie that a basket's record holds in compressed form.
struct PackedPlace {
  std::uint64_t record;  ///< Its offset in the file.
  std::uint64_t start;   ///< In its content.
};

/// The entries of a branch. It keeps the basket that it was last asked for.
class Branch {
 public:
  struct BasketPlace {
    std::uint64_t firstEntry;
    std::uint64_t offset;
  };

  /// An entry's bytes.
  struct Stretch {
    std::uint64_t size;
    std::optional<std::uint64_t> offset;  ///< In the file, unless they are compressed or embedded.
    std::optional<PackedPlace> packed;
  };

  /// `embedded` is the last of the baskets if that lies within the tree's record, and else empty.
  Branch(const RootFile& file, std::string name, std::vector<BasketPlace> baskets,
         std::span<const std::uint8_t> embedded, bool holdsReals)
      : file_(&file),
        name_(std::move(name)),
        baskets_(std::move(baskets)),
        embedded_(embedded.begin(), embedded.end()),
        holdsReals_(holdsReals) {}

  [[nodiscard]] bool isFilled() const { return !baskets_.empty(); }
  Stretch locate(std::uint64_t entry);
  /// Copies from an entry that `locate` has shown to be long enough.
  void read(std::uint64_t entry, std::uint64_t skipped, void* bytes, std::uint64_t count);
  std::vector<std::uint8_t> bytesOf(std::uint64_t entry);
  /// The first `entries` of a branch of single numbers, a basket at a time.
  std::vector<std::uint64_t> numbersOf64Bits(std::uint64_t entries);

 private:
  struct Basket {
    std::uint64_t firstEntry = 0;
    std::uint32_t entries = 0;
    std::uint32_t entryBytes = 0;               ///< Of all of them.
    std::vector<std::uint32_t> starts;          ///< Empty if all have one size.
    std::optional<std::uint64_t> offset;        ///< Of the entries in the file, if they lie there as they are.
    std::vector<std::uint8_t> content;          ///< Starts with the entries, if they do not.
    std::optional<std::uint64_t> packedRecord;  ///< The offset of its record, if that is compressed.

    /// Takes the fields that a basket adds to its key, but for the last.
    void readSizes(Cursor& fields, const Key& key);
    void readStarts(Cursor& list, const Key& key);
    [[nodiscard]] std::uint64_t startOf(std::uint64_t entry) const;
  };

  const Basket& basketWith(std::uint64_t entry);
  [[nodiscard]] Basket loadRecord(const BasketPlace& place) const;
  [[nodiscard]] Basket loadEmbedded() const;

  const RootFile* file_;
  std::string name_;
  std::vector<BasketPlace> baskets_;
  std::vector<std::uint8_t> embedded_;
  bool holdsReals_;
  Basket last_;
};

/// A TTree's branches, at any depth, by their full names. The file must outlive it.
class RootTree {
 public:
  RootTree(const RootFile& file, const Key& listed);

  [[nodiscard]] std::uint64_t entries() const { return entries_; }
  [[nodiscard]] bool has(const std::string& name) const { return branches_.contains(name); }
  /// Those that have any entries.
  [[nodiscard]] std::vector<std::string> filledBranches() const;
  /// The name of the first branch that starts so.
  [[nodiscard]] std::optional<std::string> nameStarting(const std::string& prefix) const;

  /// For each branch, what its baskets take in the file. An embedded basket is a part of the tree's own record.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& bytesOfBaskets() const { return bytesOfBaskets_; }

  /// Calls work(branch). Errors name the branch, and one that is missing is an error too.
  template <class Work>
  decltype(auto) with(const std::string& name, const Work& work) {
    return within(name, [&] {
      const auto found = branches_.find(name);
      if (found == branches_.end()) failFile("the branch is missing");
      return work(found->second);
    });
  }

  template <class T>
  T number(const std::string& name, std::uint64_t entry) {
    return with(name, [&](Branch& branch) {
      if (branch.locate(entry).size != sizeof(T))
        failFile("is not a number of " + std::to_string(sizeof(T)) + " bytes");
      const std::vector<std::uint8_t> bytes = branch.bytesOf(entry);
      return Cursor(bytes).number<T>();
    });
  }

 private:
  std::uint64_t entries_ = 0;
  std::map<std::string, Branch> branches_;
  std::map<std::string, std::uint64_t> bytesOfBaskets_;
};

}  // namespace tpczip::detail::ctf
