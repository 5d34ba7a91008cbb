#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ctf/cursor.hpp"
#include "ctf/root_file.hpp"

namespace tpczip::detail::ctf {

/// The tags that start an object behind a pointer.
inline constexpr std::uint32_t kNewClass = 0xFFFFFFFF;
inline constexpr std::uint32_t kEarlierClass = 0x80000000;
/// A reference is the place of what it means, counted from the start of the key, plus this.
inline constexpr std::uint32_t kReferenceOffset = 2;

/// The fields of an object whose class must have this version.
Cursor objectOfVersion(Cursor& cursor, const char* className, std::uint16_t expected);
/// Steps over an object's version, and over the TObject that it derives from.
void skipBase(Cursor& object);
/// A list that starts with a byte which says whether it is there.
Cursor takeList(Cursor& cursor, std::uint64_t bytes);

struct Pointer {
  std::uint32_t reference = 0;  ///< By which all pointers to its object know it. 0 if there is no object.
  std::string className{};      ///< Empty unless this pointer brings the object.
  Cursor object{{}};
};

/// The content of a record whose objects point to each other.
class ObjectReader {
 public:
  ObjectReader(const RootFile& file, const Key& key) : content_(file.content(key)), keyBytes_(key.keyBytes) {}

  [[nodiscard]] Cursor start() const { return Cursor(content_); }
  /// `cursor` lies in the content.
  [[nodiscard]] Pointer readPointer(Cursor& cursor) const;

  /// Calls visit(index, pointer) for each pointer of a TObjArray.
  template <class Visit>
  void forEachPointer(Cursor array, const Visit& visit) const {
    skipBase(array);
    array.text();
    const auto count = array.number<std::uint32_t>();
    array.take(sizeof(std::uint32_t));
    for (std::uint32_t index = 0; index < count; ++index) visit(index, readPointer(array));
  }

 private:
  [[nodiscard]] std::string readClass(Cursor& pointer) const;

  std::vector<std::uint8_t> content_;
  std::uint32_t keyBytes_;
};

/// A TTree's record, as far as tpczip reads it.
struct TreeRecord {
  TreeRecord(const RootFile& file, const Key& listed);

  ObjectReader objects;
  std::uint64_t entries = 0;
  Cursor branches{{}};
};

/// The fields of a TBranch.
struct BranchRecord {
  static constexpr int kDeepest = 32;

  /// `depth` is 0 for a branch of the tree itself.
  BranchRecord(Cursor& object, int depth);

  std::string name;
  Cursor title{{}};
  std::int32_t offsetLength = 0;
  std::uint32_t nBaskets = 0;
  std::uint64_t filled = 0;
  std::int32_t offset = 0;
  std::uint64_t slots = 0;
  std::int32_t splitLevel = 0;
  Cursor branches{{}};
  Cursor leaves{{}};
  Cursor baskets{{}};
  Cursor lists{{}};  ///< Of its baskets' sizes, first entries and seeks.
};

}  // namespace tpczip::detail::ctf
