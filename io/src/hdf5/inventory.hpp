#pragma once

#include <map>
#include <optional>

#include "hdf5/objects.hpp"

namespace tpczip::detail {

/// A CRC-32 of each of some attributes, and of each object, link and attribute of a tree. docs/specs/compressed-file.md
/// defines them.
class Inventory {
 public:
  enum class Purpose : std::uint8_t {
    checksum,    ///< The same wherever the file is read, whichever plug-ins there are.
    comparison,  ///< The same for an original and its copy, by this release or an earlier one.
  };

  Inventory(Purpose purpose, const IoContext& context) : purpose_(purpose), context_(&context) {}

  void addAttributes(hid_t owner, const std::vector<std::string>& names, const std::string& path = "");
  void addTree(const Handle& top, const std::string& path);

  [[nodiscard]] std::uint32_t checksum() const;
  /// The first thing that a copy lacks, has changed or has besides, in words.
  [[nodiscard]] std::optional<std::string> differenceIn(const Inventory& copy) const;

 private:
  Purpose purpose_;
  const IoContext* context_;
  std::map<std::string, std::uint32_t> sums_;
};

}  // namespace tpczip::detail
