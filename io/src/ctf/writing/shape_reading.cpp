#include <map>

#include "ctf/object_reader.hpp"
#include "ctf/writing/tree_shape.hpp"

namespace tpczip::detail::ctf {
namespace {

void requireClass(const Pointer& pointer, const std::string& className) {
  if (pointer.className == className) return;
  throw Error(ErrorKind::tooNew, "has " +
                                     (pointer.className.empty() ? "nothing" : "a " + printable(pointer.className)) +
                                     " where O2 has a " + className + ", so it cannot be copied");
}

class ShapeReader {
 public:
  ShapeReader(const ObjectReader& objects, TreeShape& shape) : objects_(objects), shape_(shape) {}

  /// Null for one that is not wanted.
  const BranchShape* readBranch(Pointer pointer, int depth, const std::function<bool(const std::string&)>& isWanted) {
    requireClass(pointer, "TBranchElement");
    Cursor element = objectOfVersion(pointer.object, "TBranchElement", 10);
    BranchRecord record(element, depth);
    if (depth == 0 && !isWanted(record.name)) return nullptr;
    BranchShape& branch = shape_.branches.emplace_back();
    branches_[pointer.reference] = &branch;
    objects_.forEachPointer(record.branches, [&](std::uint32_t /*index*/, Pointer below) {
      branch.branches.push_back(readBranch(std::move(below), depth + 1, isWanted));
    });
    within(record.name, [&] { readFields(record, element, branch); });
    return &branch;
  }

 private:
  void readFields(BranchRecord& record, Cursor& element, BranchShape& branch) {
    objects_.forEachPointer(record.leaves, [&](std::uint32_t /*index*/, Pointer leaf) {
      branch.leaves.push_back(readLeaf(std::move(leaf), 0));
    });
    branch.name = record.name;
    branch.title = record.title.text();
    branch.isFilled = record.filled != 0;
    branch.hasOneSize = record.offsetLength == 0;
    branch.offset = record.offset;
    branch.splitLevel = record.splitLevel;
    for (std::string* name : {&branch.className, &branch.parentClass, &branch.clonesClass}) *name = element.text();
    branch.checksum = element.number<std::uint32_t>();
    branch.classVersion = element.number<std::int16_t>();
    for (std::int32_t* number : {&branch.id, &branch.kind, &branch.type, &branch.maximum})
      *number = element.number<std::int32_t>();
    if (const auto count = element.number<std::uint32_t>(); count != 0) branch.count = known(branches_, count);
    if (element.number<std::uint32_t>() != 0)
      throw Error(ErrorKind::tooNew, "is counted by two branches, so it cannot be copied");
  }

  const LeafShape* readLeaf(Pointer pointer, int depth) {
    if (pointer.className.empty()) return known(leaves_, pointer.reference);
    if (depth == BranchRecord::kDeepest) failFile("is damaged: its leaves are nested too deep");
    requireClass(pointer, "TLeafElement");
    Cursor element = objectOfVersion(pointer.object, "TLeafElement", 1);
    Cursor fields = objectOfVersion(element, "TLeaf", 2);
    Cursor named = fields.object();
    skipBase(named);
    LeafShape leaf{named.text(), named.text()};
    for (std::int32_t* number : {&leaf.length, &leaf.width, &leaf.offset}) *number = fields.number<std::int32_t>();
    for (bool* flag : {&leaf.isRange, &leaf.isUnsigned}) *flag = fields.number<std::uint8_t>() != 0;
    if (Pointer count = objects_.readPointer(fields); count.reference != 0)
      leaf.count = readLeaf(std::move(count), depth + 1);
    for (std::int32_t* number : {&leaf.id, &leaf.type}) *number = element.number<std::int32_t>();
    return leaves_[pointer.reference] = &shape_.leaves.emplace_back(std::move(leaf));
  }

  template <class Shape>
  static const Shape* known(const std::map<std::uint32_t, const Shape*>& shapes, std::uint32_t reference) {
    const auto found = shapes.find(reference);
    if (found == shapes.end()) failFile("is damaged: it refers to a branch or a leaf that is not there");
    return found->second;
  }

  const ObjectReader& objects_;
  TreeShape& shape_;
  std::map<std::uint32_t, const BranchShape*> branches_;
  std::map<std::uint32_t, const LeafShape*> leaves_;
};

ClassShape readClassShape(const ObjectReader& objects, Cursor object) {
  Cursor info = object.object();
  const auto versionOfInfo = info.number<std::uint16_t>();
  Cursor named = info.object();
  skipBase(named);
  ClassShape shape{named.text(), info.number<std::uint32_t>(), info.number<std::int32_t>(), {}, versionOfInfo};
  Pointer members = objects.readPointer(info);
  requireClass(members, "TObjArray");
  objects.forEachPointer(members.object.object(), [&](std::uint32_t /*index*/, Pointer member) {
    if (member.className.empty()) failFile("is damaged: a class lacks a member");
    const auto bytes = member.object.rest();
    shape.members.emplace_back(std::move(member.className), std::vector(bytes.begin(), bytes.end()));
  });
  return shape;
}

void addClassesOfFile(const RootFile& file, std::vector<ClassShape>& classes) {
  const ObjectReader objects(file, file.keyOfClasses());
  Cursor list = objects.start().object();
  skipBase(list);
  list.text();
  for (auto count = list.number<std::uint32_t>(); count != 0; --count) {
    const Pointer item = objects.readPointer(list);
    list.text();
    // The list may also have rules for reading old classes. O2 has those itself.
    if (item.className == "TStreamerInfo") classes.push_back(readClassShape(objects, item.object));
  }
}

}  // namespace

void addBranchesOfFile(const RootFile& file, const Key& tree, const std::function<bool(const std::string&)>& isWanted,
                       TreeShape& shape) {
  const std::size_t before = shape.top.size();
  within("the tree " + tree.name, [&] {
    const TreeRecord record(file, tree);
    ShapeReader reader(record.objects, shape);
    record.objects.forEachPointer(record.branches, [&](std::uint32_t /*index*/, Pointer pointer) {
      if (const BranchShape* branch = reader.readBranch(std::move(pointer), 0, isWanted)) shape.top.push_back(branch);
    });
  });
  if (shape.top.size() != before) within("the list of classes", [&] { addClassesOfFile(file, shape.classes); });
}

}  // namespace tpczip::detail::ctf
