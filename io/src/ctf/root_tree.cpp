#include "ctf/root_tree.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr int kDeepestBranch = 32;

Cursor objectOfVersion(Cursor& cursor, const char* className, std::uint16_t expected) {
  Cursor object = cursor.object();
  const auto version = object.number<std::uint16_t>();
  if (version == expected) return object;
  throw Error(ErrorKind::tooNew, std::string(className) + " has the unknown version " + std::to_string(version) +
                                     "; this release reads " + std::to_string(expected));
}

/// Steps over an object's version, and over the TObject that it derives from.
void skipBase(Cursor& object) {
  constexpr std::uint32_t kIsReferenced = 16;
  object.take(2 * sizeof(std::uint16_t) + sizeof(std::uint32_t));
  if ((object.number<std::uint32_t>() & kIsReferenced) != 0) object.take(sizeof(std::uint16_t));
}

/// A list that starts with a byte which says whether it is there.
Cursor takeList(Cursor& cursor, std::uint64_t bytes) {
  return Cursor(cursor.take(cursor.number<std::uint8_t>() != 0 ? bytes : 0));
}

struct TreeParser {
  const RootFile& file;
  std::span<const std::uint8_t> content;
  std::uint32_t keyBytes;
  std::map<std::string, Branch>& branches;
  std::map<std::string, std::uint64_t>& bytesOfBaskets;

  static std::string readClassName(Cursor& cursor) {
    std::string name;
    while (const char letter = cursor.number<char>()) name += letter;
    return name;
  }

  /// A class is named once. Later objects refer to that place, counted from the start of the key, plus 2.
  std::string readClass(Cursor& pointer) const {
    constexpr std::uint32_t kNewClass = 0xFFFFFFFF;
    constexpr std::uint32_t kEarlierClass = 0x80000000;
    const auto tag = pointer.number<std::uint32_t>();
    if (tag == kNewClass) return readClassName(pointer);
    Cursor earlier(content);
    earlier.take(tag - kEarlierClass - 2 - keyBytes);
    if (earlier.number<std::uint32_t>() != kNewClass) failFile("is damaged: an object has no class");
    return readClassName(earlier);
  }

  /// Calls visit(index, object) for each object of this class that an array brings. Empty pointers bring none, nor do
  /// those that refer to an earlier object.
  template <class Visit>
  void forEachObject(Cursor array, std::string_view className, const Visit& visit) const {
    skipBase(array);
    array.text();
    const auto count = array.number<std::uint32_t>();
    array.take(sizeof(std::uint32_t));
    for (std::uint32_t index = 0; index < count; ++index) {
      const auto length = array.number<std::uint32_t>();
      if ((length & Cursor::kHasLength) == 0) continue;
      Cursor pointer(array.take(length - Cursor::kHasLength));
      if (readClass(pointer) == className) visit(index, pointer);
    }
  }

  void readBranches(Cursor array, int depth) const {
    if (depth > kDeepestBranch) failFile("is damaged: its branches are nested too deep");
    forEachObject(array, "TBranchElement", [&](std::uint32_t /*index*/, Cursor object) {
      Cursor element = objectOfVersion(object, "TBranchElement", 10);
      readBranch(objectOfVersion(element, "TBranch", 13), depth);
    });
  }

  /// The basket that a branch was filling when its tree was saved, which comes after those that it had written.
  [[nodiscard]] std::span<const std::uint8_t> embeddedBasket(Cursor array, std::uint32_t written) const {
    std::span<const std::uint8_t> basket;
    forEachObject(array, "TBasket", [&](std::uint32_t index, Cursor object) {
      if (index == written) basket = object.take(object.left());
    });
    return basket;
  }

  void readBranch(Cursor branch, int depth) const {
    Cursor named = branch.object();
    skipBase(named);
    const std::string name = named.text();
    branch.object();
    branch.take(3 * sizeof(std::int32_t));
    const auto baskets = branch.number<std::uint32_t>();
    const auto filled = branch.number<std::uint64_t>();
    branch.object();
    branch.take(sizeof(std::int32_t));
    const std::uint64_t slots = branch.number<std::uint32_t>();
    branch.take(sizeof(std::int32_t) + 4 * sizeof(std::int64_t));
    readBranches(branch.object(), depth + 1);
    branch.object();  // The leaves.
    std::span<const std::uint8_t> embedded = embeddedBasket(branch.object(), baskets);
    Cursor sizes = takeList(branch, slots * sizeof(std::int32_t));
    for (std::uint32_t basket = 0; basket < baskets && sizes.left() != 0; ++basket)
      bytesOfBaskets[name] += sizes.number<std::uint32_t>();
    Cursor firstEntries = takeList(branch, slots * sizeof(std::int64_t));
    Cursor offsets = takeList(branch, slots * sizeof(std::int64_t));
    std::vector<Branch::BasketPlace> places;
    while (places.size() < baskets)
      places.push_back({firstEntries.number<std::uint64_t>(), offsets.number<std::uint64_t>()});
    const std::uint64_t firstEmbedded = embedded.empty() ? filled : firstEntries.number<std::uint64_t>();
    if (firstEmbedded < filled) {
      places.push_back({firstEmbedded, 0});
    } else {
      embedded = {};
    }
    if (!std::ranges::is_sorted(places, {}, &Branch::BasketPlace::firstEntry))
      failFile("is damaged: a branch's baskets are out of order");
    branches.try_emplace(name, file, name, std::move(places), embedded);
  }
};

}  // namespace

RootTree::RootTree(const RootFile& file, const Key& listed) {
  within("the tree " + listed.name, [&] {
    const Key key = file.keyAt(listed.offset);
    if (key.className != "TTree") failFile("is a " + printable(key.className) + ", not a TTree");
    const std::vector<std::uint8_t> content = file.content(key);
    Cursor record(content);
    Cursor tree = objectOfVersion(record, "TTree", 20);
    for (int base = 0; base < 4; ++base) tree.object();
    entries_ = tree.number<std::uint64_t>();
    tree.take(4 * sizeof(std::int64_t) + sizeof(double) + 4 * sizeof(std::int32_t));
    const std::uint64_t ranges = tree.number<std::uint32_t>();
    tree.take(6 * sizeof(std::int64_t));
    for (int list = 0; list < 2; ++list) takeList(tree, ranges * sizeof(std::int64_t));
    tree.object();
    TreeParser{file, content, key.keyBytes, branches_, bytesOfBaskets_}.readBranches(tree.object(), 0);
  });
}

std::optional<std::string> RootTree::nameStarting(const std::string& prefix) const {
  const auto first = branches_.lower_bound(prefix);
  if (first == branches_.end() || !first->first.starts_with(prefix)) return std::nullopt;
  return first->first;
}

}  // namespace tpczip::detail::ctf
