#include "hdf5/linked_files.hpp"

#include <set>

#include "hdf5/backing.hpp"
#include "hdf5/objects.hpp"
#include "tpczip/internal/frame_visit.hpp"

namespace tpczip::detail {
namespace {

/// Beyond what `extra/` may have. It ends a loop through files, whose objects have a new identity at each opening.
constexpr int kDeepestLink = 72;

struct LinkSearch {
  Reach reach;
  std::set<std::filesystem::path> files;
  std::set<std::string> seen;
  bool sawAll = true;
  std::function<bool(hid_t, const std::string&)> leavesOut{};  ///< Is asked for the members of the root's groups.

  void search(const Handle& object, int depth, bool isInExtra) {
    const std::string file = fileNameOf(object);
    files.insert(file);
    if (!seen.insert(identityOf(object) + (isInExtra ? "+" : "")).second) return;
    if (object.isDataset()) return searchDataset(object);
    if (!object.isGroup() || depth == (reach == Reach::frames ? 2 : kDeepestLink)) return;
    for (const std::string& name : Names::ofMembers(object).others()) {
      try {
        if (leavesOut && depth == 1 && !isInExtra && leavesOut(object, name)) continue;
        const FrameVisit visit(depth == 1 && !isInExtra ? name : "");
        if (isInExtra && reach == Reach::values && symbolicLink(object, name)) continue;
        if (depth == 1 && reach == Reach::frames && !symbolicLink(object, name)) continue;
        search(openMember(object, name), depth + 1,
               isInExtra || (depth <= 2 && depth != 1 && equalIgnoringCase(name, "extra")));
      } catch (const Error&) {
        sawAll = sawAll && leadsNowhere(object, name);
      }
    }
  }

  /// Whether a member is a link whose target plainly does not exist.
  static bool leadsNowhere(hid_t group, const std::string& name) {
    std::optional<Link> link;
    try {
      link = symbolicLink(group, name);
    } catch (const Error&) {
      return false;
    }
    if (!link) return false;
    if (link->file.empty()) return H5Oexists_by_name(group, name.c_str(), H5P_DEFAULT) <= 0;
    const auto isAbsent = [](const std::filesystem::path& path) {
      std::error_code ignored;
      return std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found;
    };
    const std::filesystem::path target = link->file;
    const std::filesystem::path folder = std::filesystem::path(fileNameOf(group)).parent_path();
    return isAbsent(target) && isAbsent(folder / target) && isAbsent(folder / target.filename());
  }

  void searchDataset(hid_t dataset) {
    const Handle properties(H5Dget_create_plist(dataset));
    if (checked(H5Pget_layout(properties)) != H5D_VIRTUAL && checked(H5Pget_external_count(properties)) == 0) return;
    const Backing backing(dataset);
    files.insert(backing.files().begin(), backing.files().end());
  }
};

}  // namespace

LinkedFiles linkedFilesOf(hid_t file, Reach reach) {
  LinkSearch search{reach, {}, {}};
  search.search(openMember(file, "."), 0, false);
  std::set<std::filesystem::path> files;
  const std::filesystem::path itself = withoutLinks(fileNameOf(file));
  for (const std::filesystem::path& path : search.files) {
    const std::filesystem::path real = withoutLinks(path);
    if (real != itself) files.insert(reach == Reach::values ? real : std::filesystem::absolute(path));
  }
  return {{files.begin(), files.end()}, search.sawAll};
}

bool linksOutsideFrames(hid_t file, hid_t frames, const std::function<bool(const std::string&)>& isFrame) {
  LinkSearch search{Reach::values, {}, {}};
  search.leavesOut = [&](hid_t group, const std::string& name) {
    return isFrame(name) && identityOf(group) == identityOf(frames);
  };
  search.search(openMember(file, "."), 0, false);
  return search.files.size() > 1;
}

bool linksInFrame(hid_t file, hid_t frame, const std::vector<hid_t>& known) {
  LinkSearch search{Reach::values, {fileNameOf(file)}, {}};
  for (const hid_t dataset : known) search.seen.insert(identityOf(dataset));
  search.search(openMember(frame, "."), 2, false);
  return search.files.size() > 1;
}

}  // namespace tpczip::detail
