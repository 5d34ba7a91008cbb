#include "layout/own_columns.hpp"

#include <algorithm>
#include <filesystem>

#include "hdf5/heap_check.hpp"
#include "hdf5/types.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {
namespace {

/// In a decompressed file, a column of such a name would be taken for the format's.
bool isColumnOfFormat(const std::string& path) {
  bool isTaken = equalIgnoringCase(path, "clusters/sector") || equalIgnoringCase(path, "clusters/row");
  forEachFrameColumn(FrameShape{},
                     [&](const char* name, std::uint64_t) { isTaken = isTaken || equalIgnoringCase(path, name); });
  return isTaken;
}

/// Empty unless it has an entry for each cluster. References would mean nothing in another file.
Extents extentsOfColumn(const Handle& object, std::uint64_t clusters) {
  if (!object.isDataset() || hasReferences(Handle(H5Dget_type(object)))) return {};
  const Extents extents = extentsOf(Handle(H5Dget_space(object)));
  const auto axis = std::ranges::find_if(extents, [&](hsize_t extent) { return extent == clusters || extent != 1; });
  if (axis != extents.end() && *axis == clusters) return {axis, extents.end()};
  // Once clusters are dropped, another axis may have their number, and none could be told for theirs.
  if (clusters > 1 && std::ranges::count(extents, clusters) != 0)
    failFile("has an entry for each cluster along a later axis: transpose it, so that this axis is first");
  return {};
}

struct OwnColumnSearch {
  OwnColumns& found;
  std::uint64_t clusters;
  std::set<std::string> groupsSeen;

  /// Gives whether the member is a column or holds one.
  bool take(hid_t group, const std::string& name, const std::string& path) {
    constexpr int kDeepestColumn = 16;
    if (isColumnOfFormat(path) || std::ranges::count(path, '/') > kDeepestColumn) return false;
    Handle object = within(path, [&] { return openMember(group, name); });
    if (object.isGroup()) return groupsSeen.insert(identityOf(object)).second && takeGroup(std::move(object), path);
    Extents extents = within(path, [&] { return extentsOfColumn(object, clusters); });
    if (extents.empty()) return false;
    found.members.push_back({path, std::move(object), std::move(extents)});
    return true;
  }

  bool takeGroup(Handle object, const std::string& path) {
    const hid_t group = object;
    const std::size_t misfitsBefore = found.misfits.size();
    found.members.push_back({path, std::move(object), {}});
    bool holdsColumn = false;
    for (const std::string& name : within(path, [&] { return Names::ofMembers(group).others(); })) {
      const std::string below = path + '/' += name;
      if (take(group, name, below)) {
        holdsColumn = true;
      } else {
        found.misfits.push_back(below);
      }
    }
    if (holdsColumn) return true;
    found.members.pop_back();
    found.misfits.resize(misfitsBefore);
    return false;
  }
};

}  // namespace

OwnColumns::OwnColumns(Group& clusters, std::uint64_t count) {
  const std::vector<std::string> names = clusters.members.others();
  if (names.empty()) return;
  OwnColumnSearch search{*this, count, {identityOf(clusters.handle)}};
  for (const std::string& name : names) {
    if (search.take(clusters.handle, name, "clusters/" + name)) clusters.members.find(name);
  }
}

std::uint64_t OwnColumns::scratchBytes() const {
  constexpr std::uint64_t kBeyondAnyMemory = std::uint64_t{1} << 60;
  std::uint64_t largest = 0;
  for (const OwnMember& member : members) {
    if (member.extents.empty()) continue;
    largest = std::max(largest, bytesOfBox(member.extents, Handle(H5Dget_type(member.object))));
  }
  return 2 * std::min(largest, kBeyondAnyMemory);
}

OwnValues::OwnValues(const OwnMember& column, const IoContext& context)
    : source_(column.object),
      values_(source_.type, source_.space),
      bytesOfCluster_(bytesOfBox({column.extents.begin() + 1, column.extents.end()}, source_.type)) {
  constexpr std::uint64_t kSlabBytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t kMostChunksAlongSlab = 512;  // HDF5 takes kilobytes for each chunk of a call.
  if (values_.empty()) return;
  if (source_.backing.hasUnwritten()) context.checkMayFill();
  const std::size_t axis = source_.extents.size() - column.extents.size();
  const std::uint64_t piece = source_.shape[axis];
  const std::uint64_t slab =
      std::clamp<std::uint64_t>(kSlabBytes / bytesOfCluster_ / piece, 1, kMostChunksAlongSlab) * piece;
  HeapCheck heaps(column.object, source_.type);
  Extents offset(source_.extents.size());
  Extents count = source_.extents;
  for (; offset[axis] < column.extents[0]; offset[axis] += slab) {
    context.poll();
    count[axis] = std::min<std::uint64_t>(slab, column.extents[0] - offset[axis]);
    const auto readAs = [&](hid_t type, void* target) { source_.backing.read(type, offset, count, target); };
    if (!source_.backing.isVirtual()) heaps.check(bytesOfBox(count, H5T_NATIVE_CHAR), readAs);
    readAs(source_.type, ofCluster(offset[axis]));
  }
}

}  // namespace tpczip::detail
