// O2's classes for the TPC's part of an entry and for its header, and how ROOT splits them into branches.

#include <algorithm>
#include <string>
#include <vector>

#include "ctf/block.hpp"
#include "ctf/writing/object_writer.hpp"
#include "ctf/writing/tree_shape.hpp"

namespace tpczip::detail::ctf {
namespace {

// ROOT's numbers for the types of members.
constexpr std::int32_t kBaseType = 0;
constexpr std::int32_t kCounterType = 6;
constexpr std::int32_t kCountedWordsType = 53;
constexpr std::int32_t kObjectType = 62;
constexpr std::int32_t kObjectArrayType = 82;

struct O2Class;

struct MemberType {
  std::int32_t number;
  std::string name;
  std::int32_t bytes;
  bool isUnsigned = false;
  const O2Class* ofObject = nullptr;
};

struct O2Member {
  std::string name;
  MemberType type;
};

struct O2Class {
  std::string name;
  std::int16_t version;
  std::uint32_t checksum;
  std::vector<O2Member> members;
};

MemberType objectOf(const O2Class& type, std::int32_t bytes, std::int32_t number = kObjectType) {
  return {number, type.name, bytes, false, &type};
}

O2Member baseOf(const O2Class& type) { return {type.name, {kBaseType, "BASE", 0, false, &type}}; }

struct O2Classes {
  MemberType u8{11, "unsigned char", 1, true};
  MemberType u16{12, "unsigned short", 2, true};
  MemberType u32{13, "unsigned int", 4, true};
  MemberType u64{14, "unsigned long", 8, true};
  MemberType i32{3, "int", 4};
  MemberType f32{5, "float", 4};

  O2Class registry{"o2::ctf::Registry", 1, 0x780D5EB6, {{"nFilledBlocks", i32}, {"size", u64}}};
  O2Class ansHeader{"o2::ctf::ANSHeader", 2, 0x7B5D121D, {{"majorVersion", u8}, {"minorVersion", u8}}};
  O2Class detector{"o2::detectors::DetID", 4, 0x3F7481AF, {{"mID", i32}}};
  O2Class dictionaryHeader{
      "o2::ctf::CTFDictHeader",
      2,
      0xE5772813,
      {{"det", objectOf(detector, 4)}, {"dictTimeStamp", u32}, {"majorVersion", u8}, {"minorVersion", u8}}};
  O2Class counters{"o2::tpc::CompressedClustersCounters",
                   3,
                   0x8EBFACB7,
                   {{"nTracks", u32},
                    {"nAttachedClusters", u32},
                    {"nUnattachedClusters", u32},
                    {"nAttachedClustersReduced", u32},
                    {"nSliceRows", u32},
                    {"nComppressionModes", u8},
                    {"solenoidBz", f32},
                    {"maxTimeBin", i32}}};
  O2Class tpcHeader{
      "o2::tpc::CTFHeader",
      3,
      0x5821AF46,
      {baseOf(dictionaryHeader), baseOf(counters), {"flags", u32}, {"firstOrbitTrig", u32}, {"nTriggers", u16}}};
  O2Class metadata{"o2::ctf::Metadata",
                   3,
                   0xA9CB6206,
                   {{"nStreams", u8},
                    {"messageLength", u64},
                    {"nLiterals", u64},
                    {"messageWordSize", u8},
                    {"coderType", u8},
                    {"streamSize", u8},
                    {"probabilityBits", u8},
                    {"opt", {i32.number, "o2::ctf::Metadata::OptStore", 4}},
                    {"min", i32},
                    {"max", i32},
                    {"literalsPackingOffset", i32},
                    {"literalsPackingWidth", u8},
                    {"nDictWords", i32},
                    {"nDataWords", i32},
                    {"nLiteralWords", i32}}};
  O2Class wrapper{"o2::ctf::EncodedBlocks<o2::tpc::CTFHeader,26,unsigned int>",
                  3,
                  0x8A2C959E,
                  {{"mRegistry", objectOf(registry, 32)},
                   {"mANSHeader", objectOf(ansHeader, 2)},
                   {"mHeader", objectOf(tpcHeader, 56)},
                   {"mMetadata", objectOf(metadata, 1664, kObjectArrayType)}}};
  O2Class block{"o2::ctf::Block<unsigned int>",
                1,
                0xA41723CF,
                {{"nDict", i32},
                 {"nData", i32},
                 {"nLiterals", i32},
                 {"nStored", {kCounterType, "int", 4}},
                 {"payload", {kCountedWordsType, "unsigned int*", 4, true}}}};
  O2Class bitset{"o2::gpu::gpustd::bitset<32>", 1, 0x6216247E, {{"v", u32}}};
  O2Class frameHeader{"o2::ctf::CTFHeader",
                      4,
                      0x68B34526,
                      {{"run", u64},
                       {"creationTime", u64},
                       {"firstTForbit", u32},
                       {"tfCounter", u32},
                       {"detectors", objectOf(bitset, 4)}}};
};

std::pair<std::string, std::vector<std::uint8_t>> describeMember(const O2Member& member, const O2Class& owner) {
  const MemberType& type = member.type;
  const bool isBase = type.number == kBaseType;
  const bool isCounted = type.number == kCountedWordsType;
  const std::size_t length = type.number == kObjectArrayType ? kBlocksWithTriggers : 0;
  ObjectWriter out;
  out.object(isBase ? 3 : 2, [&] {
    out.object(4, [&] {
      out.named(member.name, "");
      out.numbers<std::int32_t>(type.number, type.bytes, length, length != 0);
      out.numbers<std::uint32_t>(length, isBase ? type.ofObject->checksum : 0, 0, 0, 0);
      out.text(type.name);
    });
    if (isBase) out.numbers<std::int32_t>(type.ofObject->version);
    if (!isCounted) return;
    out.numbers<std::int32_t>(owner.version);
    out.text("nStored");
    out.text(owner.name);
  });
  const char* const ofNumbers = isCounted ? "TStreamerBasicPointer" : "TStreamerBasicType";
  const char* const ofObjects = isBase ? "TStreamerBase" : "TStreamerObjectAny";
  return {type.ofObject != nullptr ? ofObjects : ofNumbers, {out.bytes().begin(), out.bytes().end()}};
}

class ClassSplitter {
 public:
  explicit ClassSplitter(TreeShape& shape) : shape_(shape) {}

  /// The branches below one whose name ends in a dot start with that name.
  void addTop(const std::string& name, const O2Class& type) {
    BranchShape& top = addBranch(name, type, "", -2, -1);
    top.splitLevel = kSplitWhole;
    addLeaf(top, {name, name});
    shape_.top.push_back(&top);
    addMembers(top, name.ends_with('.') ? name : "", type, type);
  }

 private:
  static constexpr std::int32_t kSplitWhole = 99;

  BranchShape& addBranch(const std::string& name, const O2Class& owner, const std::string& parentClass, std::int32_t id,
                         std::int32_t type) {
    return shape_.branches.emplace_back(BranchShape{.name = name,
                                                    .title = name,
                                                    .className = owner.name,
                                                    .parentClass = parentClass,
                                                    .checksum = owner.checksum,
                                                    .classVersion = owner.version,
                                                    .id = id,
                                                    .type = type});
  }

  void addLeaf(BranchShape& branch, LeafShape leaf) {
    leaf.id = branch.id;
    leaf.type = branch.type;
    branch.leaves.push_back(&shape_.leaves.emplace_back(std::move(leaf)));
  }

  void addMembers(BranchShape& above, const std::string& prefix, const O2Class& owner, const O2Class& parent) {
    describe(owner);
    for (std::size_t id = 0; id < owner.members.size(); ++id) {
      const auto& [name, type] = owner.members[id];
      // ROOT gives no branch to an object within a base class.
      if (type.number == kObjectType && above.type == kBaseType) {
        addMembers(above, prefix + name + ".", *type.ofObject, owner);
        continue;
      }
      BranchShape& branch = addBranch(prefix + name, owner, parent.name, static_cast<std::int32_t>(id), type.number);
      if (type.number == kObjectType || type.number == kBaseType) {
        branch.kind = type.number == kBaseType ? 1 : 2;
        branch.splitLevel = kSplitWhole - 1;
        addMembers(branch, type.number == kBaseType ? prefix : branch.name + ".", *type.ofObject, *type.ofObject);
      } else {
        makeFilled(branch, type, above);
      }
      if (above.splitLevel == kSplitWhole && type.number != kObjectArrayType) branch.splitLevel = kSplitWhole - 1;
      above.branches.push_back(&branch);
    }
  }

  void makeFilled(BranchShape& branch, const MemberType& type, const BranchShape& above) {
    branch.isFilled = true;
    LeafShape leaf{.name = branch.name, .title = {}, .width = type.bytes, .isUnsigned = type.isUnsigned};
    if (type.number == kObjectArrayType) {
      describe(*type.ofObject);
      branch.name = branch.title += "[" + std::to_string(kBlocksWithTriggers) + "]";
      leaf.length = kBlocksWithTriggers;
      leaf.width = 0;
    } else if (type.number == kCountedWordsType) {
      branch.count = above.branches.back();
      leaf.name = branch.title += "[nStored]";
      leaf.length = -1;
      leaf.count = branch.count->leaves.front();
    } else {
      branch.hasOneSize = true;
      if (type.number == kCounterType) leaf.width = 0;
    }
    leaf.title = branch.title;
    addLeaf(branch, std::move(leaf));
  }

  void describe(const O2Class& type) {
    std::erase_if(shape_.classes,
                  [&](const ClassShape& other) { return other.name == type.name && other.version == type.version; });
    ClassShape& described = shape_.classes.emplace_back(ClassShape{type.name, type.checksum, type.version});
    for (const O2Member& member : type.members) described.members.push_back(describeMember(member, type));
  }

  TreeShape& shape_;
};

}  // namespace

void addBranchesOfTpc(TreeShape& shape) {
  std::erase_if(shape.classes, [](const ClassShape& old) { return old.name.find("o2::tpc::") != std::string::npos; });
  const O2Classes classes;
  ClassSplitter splitter(shape);
  splitter.addTop("TPC_wrapper.", classes.wrapper);
  for (std::size_t block = 0; block < kBlocksWithTriggers; ++block)
    splitter.addTop("TPC_block." + std::to_string(block) + ".", classes.block);
  splitter.addTop("CTFHeader", classes.frameHeader);
}

}  // namespace tpczip::detail::ctf
