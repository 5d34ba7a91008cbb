#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "ctf/ctf_file.hpp"
#include "ctf/writing/tree_writer.hpp"

namespace tpczip::detail::ctf {

/// The branches of a CTF file that are neither the TPC's nor the header's. Their entries are only ever copied.
class OtherDetectors {
 public:
  /// `file` must outlive it. Without one there are none.
  explicit OtherDetectors(CtfFile* file);

  /// Such as "ITS".
  [[nodiscard]] std::set<std::string> names() const;
  void addBranchesTo(TreeShape& shape) const;
  /// What else the file has that a tree of this shape has no place for.
  [[nodiscard]] std::vector<std::string> leftOutOf(const TreeShape& shape) const;

  /// Calls visit(branch, bytes, give) for each branch, with the arguments of TreeWriter::fill.
  using Visit = std::function<void(const std::string&, std::uint64_t, const std::function<void(const TakeBytes&)>&)>;
  void forEachBranch(const std::string& frame, const Visit& visit) const;

 private:
  CtfFile* file_;
  std::vector<std::string> branches_;
};

}  // namespace tpczip::detail::ctf
