#include "ctf/root_tree.hpp"

#include "ctf/object_reader.hpp"

namespace tpczip::detail::ctf {
namespace {

struct TreeParser {
  const RootFile& file;
  const ObjectReader& objects;
  std::map<std::string, Branch>& branches;
  std::map<std::string, std::uint64_t>& bytesOfBaskets;

  void readBranches(Cursor array, int depth) const {
    objects.forEachPointer(array, [&](std::uint32_t /*index*/, Pointer pointer) {
      const bool isElement = pointer.className == "TBranchElement";
      if (isElement) pointer.object = objectOfVersion(pointer.object, "TBranchElement", 10);
      if (!isElement && pointer.className != "TBranch") return;
      const BranchRecord branch(pointer.object, depth);
      readBranch(branch, depth, !isElement && hasRealLeaf(branch));
    });
  }

  /// The basket that a branch was filling when its tree was saved, which comes after those that it had written.
  [[nodiscard]] std::span<const std::uint8_t> embeddedBasket(const BranchRecord& branch) const {
    std::span<const std::uint8_t> basket;
    objects.forEachPointer(branch.baskets, [&](std::uint32_t index, Pointer pointer) {
      if (index == branch.nBaskets && pointer.className == "TBasket") basket = pointer.object.rest();
    });
    return basket;
  }

  [[nodiscard]] bool hasRealLeaf(const BranchRecord& branch) const {
    bool found = false;
    objects.forEachPointer(branch.leaves, [&](std::uint32_t /*index*/, const Pointer& leaf) {
      found = found || leaf.className == "TLeafD" || leaf.className == "TLeafF";
    });
    return found;
  }

  void readBranch(BranchRecord branch, int depth, bool holdsReals) const {
    readBranches(branch.branches, depth + 1);
    std::span<const std::uint8_t> embedded = embeddedBasket(branch);
    Cursor sizes = takeList(branch.lists, branch.slots * sizeof(std::int32_t));
    for (std::uint32_t basket = 0; basket < branch.nBaskets && sizes.left() != 0; ++basket)
      bytesOfBaskets[branch.name] += sizes.number<std::uint32_t>();
    Cursor firstEntries = takeList(branch.lists, branch.slots * sizeof(std::int64_t));
    Cursor offsets = takeList(branch.lists, branch.slots * sizeof(std::int64_t));
    std::vector<Branch::BasketPlace> places;
    while (places.size() < branch.nBaskets)
      places.push_back({firstEntries.number<std::uint64_t>(), offsets.number<std::uint64_t>()});
    const std::uint64_t firstEmbedded = embedded.empty() ? branch.filled : firstEntries.number<std::uint64_t>();
    if (firstEmbedded < branch.filled) {
      places.push_back({firstEmbedded, 0});
    } else {
      embedded = {};
    }
    if (!std::ranges::is_sorted(places, {}, &Branch::BasketPlace::firstEntry))
      failFile("is damaged: a branch's baskets are out of order");
    branches.try_emplace(branch.name, file, branch.name, std::move(places), embedded, holdsReals);
  }
};

}  // namespace

RootTree::RootTree(const RootFile& file, const Key& listed) {
  within("the tree " + listed.name, [&] {
    const TreeRecord tree(file, listed);
    entries_ = tree.entries;
    TreeParser{file, tree.objects, branches_, bytesOfBaskets_}.readBranches(tree.branches, 0);
  });
}

std::vector<std::string> RootTree::filledBranches() const {
  std::vector<std::string> names;
  for (const auto& [name, branch] : branches_) {
    if (branch.isFilled()) names.push_back(name);
  }
  return names;
}

std::optional<std::string> RootTree::nameStarting(const std::string& prefix) const {
  const auto first = branches_.lower_bound(prefix);
  if (first == branches_.end() || !first->first.starts_with(prefix)) return std::nullopt;
  return first->first;
}

}  // namespace tpczip::detail::ctf
