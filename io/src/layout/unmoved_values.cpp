#include "layout/unmoved_values.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "hdf5/tree_walk.hpp"

namespace tpczip::detail {
namespace {

bool liesUnder(const std::string& path, std::string top) {
  if (!top.ends_with('/')) top += '/';
  return (path + '/').starts_with(top);
}

bool isTriggerColumn(std::string_view path) {
  constexpr std::string_view kGroup = "extra/triggers/";
  constexpr std::array<std::string_view, 6> kNames = {"orbit",           "crossing",       "type",
                                                      "storedOrbitStep", "storedCrossing", "storedType"};
  return path.starts_with(kGroup) && std::ranges::count(kNames, path.substr(kGroup.size())) != 0;
}

}  // namespace

struct UnmovedValues::Search {
  const IoContext& context;
  bool isRoot;
  UnmovedValues found{};

  void add(const std::string& path, const std::string& title, const Extents& extents) {
    if (std::ranges::any_of(context.notPerCluster(), [&](const std::string& top) { return liesUnder(path, top); }))
      return;
    for (const hsize_t extent : extents) {
      if (extent != 0) found.firstOfLength_.try_emplace(extent, isRoot ? title + " of the root" : title);
    }
  }

  /// `path` is empty for the root or the frame itself.
  void addAttributes(hid_t owner, const std::vector<std::string>& names, const std::string& path) {
    const std::string prefix = path.empty() ? "" : path + '/';
    const std::string ofOwner = path.empty() ? "" : " of " + path;
    for (const std::string& name : names) {
      Extents extents = within(name, [&] {
        const Handle attribute(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
        return extentsOf(Handle(H5Aget_space(attribute)));
      });
      std::erase(extents, 1);  // Some writers store every number as an array of one.
      add(prefix + name, ("the attribute " + name).append(ofOwner), extents);
    }
  }

  void addObject(const std::string& path, const Handle& object) {
    if (object.isDataset() && !(isRoot ? path == "extra/skim/windows" : isTriggerColumn(path)))
      add(path, path, extentsOf(Handle(H5Dget_space(object))));
    addAttributes(object, Names::ofAttributes(object).all(), path);
  }

  void addTarget(const Handle& extra, const std::string& path, const Link& link) {
    // Such a link leads to the column of the output, which is in line.
    if (link.file.empty() && link.object.find("/clusters/") != std::string::npos) return;
    try {
      const Handle target = openMember(extra, path.substr(path.find('/') + 1));
      if (target.isDataset()) addObject(path, target);
    } catch (const Error&) {
      return;  // A link may lead nowhere.
    }
  }

  void addCarried(const Carried& carried) {
    if (carried.extra) {
      const Handle& extra = *carried.extra;
      walkTree(extra, "extra",
               {[&](const std::string& path, const Handle& object) { addObject(path, object); },
                [&](const std::string& path, const Link& link) { addTarget(extra, path, link); }});
    }
    addAttributes(carried.attributeOwner, carried.attributes, "");
  }
};

UnmovedValues UnmovedValues::ofRoot(const Carried& carried, const IoContext& context) {
  Search search{context, true};
  try {
    search.addCarried(carried);
  } catch (const Error&) {
    // This is no fault of the frame that asks. Copying or comparing the root meets it again, and names it.
    return std::move(search.found);
  }
  return std::move(search.found);
}

UnmovedValues UnmovedValues::ofFrame(const Carried& carried, const OwnColumns& columns, const IoContext& context) {
  Search search{context, false};
  search.addCarried(carried);
  for (const OwnMember& member : columns.members)
    within(member.path,
           [&] { search.addAttributes(member.object, Names::ofAttributes(member.object).all(), member.path); });
  return std::move(search.found);
}

std::optional<std::string> UnmovedValues::find(std::uint64_t length) const {
  const auto first = firstOfLength_.find(length);
  return first == firstOfLength_.end() ? std::nullopt : std::optional(first->second);
}

}  // namespace tpczip::detail
