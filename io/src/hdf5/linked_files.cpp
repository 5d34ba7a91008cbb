#include "hdf5/linked_files.hpp"

#include <set>

#include "frame_visit.hpp"
#include "hdf5/backing.hpp"
#include "hdf5/objects.hpp"

namespace tpczip::detail {
namespace {

/// Beyond what `extra/` may have. It ends a loop through files, whose objects have a new identity at each opening.
constexpr int kDeepestLink = 72;

struct LinkSearch {
  Reach reach;
  std::set<std::filesystem::path> files;
  std::set<std::string> seen;

  void search(const Handle& object, int depth, bool isInExtra) {
    const std::string file = fileNameOf(object);
    files.insert(file);
    if (!seen.insert(identityOf(object) + (isInExtra ? "+" : "")).second) return;
    if (object.isDataset()) return searchDataset(object);
    if (!object.isGroup() || depth == kDeepestLink) return;
    for (const std::string& name : Names::ofMembers(object).others()) {
      try {
        const FrameVisit visit(depth == 1 && !isInExtra ? name : "");
        if (isInExtra && reach == Reach::values && symbolicLink(object, name)) continue;
        search(openMember(object, name), depth + 1,
               isInExtra || (depth <= 2 && depth != 1 && equalIgnoringCase(name, "extra")));
      } catch (const Error&) {
        continue;
      }
    }
  }

  void searchDataset(hid_t dataset) {
    const Handle properties(H5Dget_create_plist(dataset));
    if (checked(H5Pget_layout(properties)) != H5D_VIRTUAL && checked(H5Pget_external_count(properties)) == 0) return;
    const Backing backing(dataset);
    files.insert(backing.files().begin(), backing.files().end());
  }
};

}  // namespace

std::vector<std::filesystem::path> linkedFilesOf(hid_t file, Reach reach) {
  LinkSearch search{reach, {}, {}};
  search.search(openMember(file, "."), 0, false);
  std::set<std::filesystem::path> files;
  for (const std::filesystem::path& path : search.files) files.insert(std::filesystem::weakly_canonical(path));
  files.erase(std::filesystem::weakly_canonical(fileNameOf(file)));
  return {files.begin(), files.end()};
}

}  // namespace tpczip::detail
