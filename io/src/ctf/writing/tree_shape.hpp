#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ctf/root_file.hpp"

// What a tree says of its branches and classes, so that ROOT can read an entry into objects. It has no entries.
namespace tpczip::detail::ctf {

/// A TLeafElement.
struct LeafShape {
  std::string name;
  std::string title;
  std::int32_t length = 1;
  std::int32_t width = 0;
  std::int32_t offset = 0;
  bool isRange = false;
  bool isUnsigned = false;
  const LeafShape* count = nullptr;
  std::int32_t id = 0;
  std::int32_t type = 0;
};

/// A TBranchElement.
struct BranchShape {
  std::string name;
  std::string title;
  bool isFilled = false;
  bool hasOneSize = false;  ///< Of all its entries.
  std::int32_t offset = 0;
  std::int32_t splitLevel = 0;
  std::string className{};
  std::string parentClass{};
  std::string clonesClass{};
  std::uint32_t checksum = 0;
  std::int16_t classVersion = 0;
  std::int32_t id = 0;
  std::int32_t kind = 0;
  std::int32_t type = 0;
  std::int32_t maximum = 0;
  const BranchShape* count = nullptr;  ///< It comes earlier in the tree.
  std::vector<const BranchShape*> branches{};
  std::vector<const LeafShape*> leaves{};
};

/// A TStreamerInfo.
struct ClassShape {
  std::string name;
  std::uint32_t checksum = 0;
  std::int32_t version = 0;
  /// The class of each member's description, and its bytes.
  std::vector<std::pair<std::string, std::vector<std::uint8_t>>> members{};
  std::uint16_t versionOfInfo = 9;
};

struct TreeShape {
  TreeShape() = default;
  TreeShape(const TreeShape&) = delete;
  TreeShape& operator=(const TreeShape&) = delete;
  ~TreeShape() = default;

  std::vector<const BranchShape*> top;
  std::vector<ClassShape> classes;
  // All that the pointers lead to. A branch comes before those below it.
  std::deque<BranchShape> branches;
  std::deque<LeafShape> leaves;
};

/// Adds those top branches of a file's tree whose names are wanted, with all below them. If there are any, it adds the
/// file's classes too.
void addBranchesOfFile(const RootFile& file, const Key& tree, const std::function<bool(const std::string&)>& isWanted,
                       TreeShape& shape);

/// Adds the TPC's branches and the frame's header, as O2 has had them since late 2023. Their classes take the place of
/// any others of the TPC.
void addBranchesOfTpc(TreeShape& shape);

}  // namespace tpczip::detail::ctf
