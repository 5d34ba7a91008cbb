#include "ctf/object_reader.hpp"

namespace tpczip::detail::ctf {
namespace {

std::string readClassName(Cursor& cursor) {
  std::string name;
  while (const char letter = cursor.number<char>()) name += letter;
  return name;
}

Key keyOfTree(const RootFile& file, const Key& listed) {
  Key key = file.keyAt(listed.offset);
  if (key.className != "TTree") failFile("is a " + printable(key.className) + ", not a TTree");
  return key;
}

}  // namespace

Cursor objectOfVersion(Cursor& cursor, const char* className, std::uint16_t expected) {
  Cursor object = cursor.object();
  const auto version = object.number<std::uint16_t>();
  if (version == expected) return object;
  throw Error(ErrorKind::tooNew, std::string(className) + " has the unknown version " + std::to_string(version) +
                                     "; this release reads " + std::to_string(expected));
}

void skipBase(Cursor& object) {
  constexpr std::uint32_t kIsReferenced = 16;
  object.take(2 * sizeof(std::uint16_t) + sizeof(std::uint32_t));
  if ((object.number<std::uint32_t>() & kIsReferenced) != 0) object.take(sizeof(std::uint16_t));
}

Cursor takeList(Cursor& cursor, std::uint64_t bytes) {
  return Cursor(cursor.take(cursor.number<std::uint8_t>() != 0 ? bytes : 0));
}

// A class is named once, and later objects refer to that place.
std::string ObjectReader::readClass(Cursor& pointer) const {
  const auto tag = pointer.number<std::uint32_t>();
  if (tag == kNewClass) return readClassName(pointer);
  Cursor earlier(content_);
  earlier.take(tag - kEarlierClass - kReferenceOffset - keyBytes_);
  if (earlier.number<std::uint32_t>() != kNewClass) failFile("is damaged: an object has no class");
  return readClassName(earlier);
}

Pointer ObjectReader::readPointer(Cursor& cursor) const {
  const auto place = static_cast<std::uint32_t>(cursor.take(0).data() - content_.data()) + keyBytes_;
  const auto first = cursor.number<std::uint32_t>();
  if ((first & Cursor::kHasLength) == 0) return {first};
  Cursor object(cursor.take(first - Cursor::kHasLength));
  std::string className = readClass(object);
  return {place + kReferenceOffset, std::move(className), object};
}

TreeRecord::TreeRecord(const RootFile& file, const Key& listed) : objects(file, keyOfTree(file, listed)) {
  Cursor record = objects.start();
  Cursor tree = objectOfVersion(record, "TTree", 20);
  for (int base = 0; base < 4; ++base) tree.object();
  entries = tree.number<std::uint64_t>();
  tree.take(4 * sizeof(std::int64_t) + sizeof(double) + 4 * sizeof(std::int32_t));
  const std::uint64_t ranges = tree.number<std::uint32_t>();
  tree.take(6 * sizeof(std::int64_t));
  for (int list = 0; list < 2; ++list) takeList(tree, ranges * sizeof(std::int64_t));
  tree.object();
  branches = tree.object();
}

BranchRecord::BranchRecord(Cursor& object, int depth) {
  if (depth >= kDeepest) failFile("is damaged: its branches are nested too deep");
  lists = objectOfVersion(object, "TBranch", 13);
  title = lists.object();
  skipBase(title);
  name = title.text();
  lists.object();
  lists.take(2 * sizeof(std::int32_t));
  offsetLength = lists.number<std::int32_t>();
  nBaskets = lists.number<std::uint32_t>();
  filled = lists.number<std::uint64_t>();
  lists.object();
  offset = lists.number<std::int32_t>();
  slots = lists.number<std::uint32_t>();
  splitLevel = lists.number<std::int32_t>();
  lists.take(4 * sizeof(std::int64_t));
  branches = lists.object();
  leaves = lists.object();
  baskets = lists.object();
}

}  // namespace tpczip::detail::ctf
