#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ctf/writing/root_writer.hpp"

namespace tpczip::detail::ctf {

using TakeBytes = std::function<void(std::span<const std::uint8_t>)>;

/// Writes the baskets of a tree, and then its record. Small entries wait until they fill a basket.
class TreeWriter {
 public:
  /// Both `file` and `shape` must outlive it.
  TreeWriter(RootWriter& file, const TreeShape& shape, std::string name, std::string title);

  /// Adds an entry of `bytes`, which give(take) hands over in any pieces.
  void fill(const std::string& branch, std::uint64_t bytes, const std::function<void(const TakeBytes&)>& give);
  void fill(const std::string& branch, std::span<const std::uint8_t> entry);

  template <class T, class Value>
  void fillNumber(const std::string& branch, Value value) {
    ObjectWriter entry;
    entry.numbers<T>(value);
    fill(branch, entry.bytes());
  }

  /// For a branch that counts the values in another's entry.
  void fillCount(const std::string& branch, std::int32_t count);

  /// Every branch that is filled at all must have so many.
  void close(std::uint64_t entries);

 private:
  struct Filling {
    const BranchShape* shape = nullptr;
    std::int32_t maximum = 0;
    std::vector<RecordPlace> baskets{};
    std::vector<std::uint64_t> firstEntries{0};  ///< Of each basket, and of the next.
    std::vector<std::uint8_t> waiting{};
    std::vector<std::uint64_t> starts{};  ///< Of the entries that wait.
  };

  void flush(Filling& branch);
  /// Of the entries that wait, whose bytes give(take) hands over.
  void writeBasket(Filling& branch, std::uint64_t entryBytes, const std::function<void(const TakeBytes&)>& give);
  void writeBranch(ObjectWriter& out, const BranchShape& shape, std::uint64_t entries) const;

  RootWriter& file_;
  const TreeShape& shape_;
  std::string name_;
  std::string title_;
  std::map<std::string, Filling> branches_;
};

}  // namespace tpczip::detail::ctf
