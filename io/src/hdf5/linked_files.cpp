#include "hdf5/linked_files.hpp"

#include <algorithm>
#include <set>

#include "hdf5/objects.hpp"

namespace tpczip::detail {
namespace {

/// The format's datasets lie four levels down. The limit also ends loops of links.
constexpr int kDeepestLink = 4;

void collectLinkedFiles(const Handle& object, int depth, std::set<std::filesystem::path>& files) {
  files.insert(std::filesystem::weakly_canonical(fileNameOf(object)));
  if (H5Iget_type(object) == H5I_DATASET) {
    const Handle properties(H5Dget_create_plist(object));
    if (H5Pget_layout(properties) != H5D_VIRTUAL) return;
    for (const auto& source : virtualSourceFiles(object, properties))
      files.insert(std::filesystem::weakly_canonical(source));
  }
  if (!object.isGroup() || depth == kDeepestLink) return;
  for (const std::string& name : Names::ofMembers(object).others()) {
    try {
      // Links in extra/ are copied as links, so their targets are not part of an output.
      const bool isExtra = depth % 2 == 0 && equalIgnoringCase(name, "extra");
      collectLinkedFiles(openMember(object, name), isExtra ? kDeepestLink : depth + 1, files);
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace

std::vector<std::filesystem::path> virtualSourceFiles(hid_t dataset, hid_t properties) {
  namespace fs = std::filesystem;
  const fs::path own = fileNameOf(dataset);
  std::size_t sources = 0;
  checked(H5Pget_virtual_count(properties, &sources));
  const Handle access(H5Fget_access_plist(Handle(H5Iget_file_id(dataset))));
  std::vector<fs::path> files;
  std::uint64_t uncovered = entriesOf(Handle(H5Dget_space(dataset)));
  for (std::size_t index = 0; index < sources; ++index) {
    const fs::path file =
        textFrom([&](char* text, std::size_t size) { return H5Pget_virtual_filename(properties, index, text, size); });
    const std::string object =
        textFrom([&](char* text, std::size_t size) { return H5Pget_virtual_dsetname(properties, index, text, size); });
    std::vector<fs::path> places{own};
    if (file != ".") places = {own.parent_path() / file, file};
    if (file.is_absolute()) places.push_back(own.parent_path() / file.filename());
    const auto found = std::ranges::find_if(places, [&](const fs::path& path) {
      std::error_code ignored;
      if (!fs::is_regular_file(path, ignored)) return false;
      return H5Oexists_by_name(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)), object.c_str(), H5P_DEFAULT) > 0;
    });
    if (found == places.end())
      failFile("is virtual, and its source " + printable(object + " in " + file.string()) + " cannot be opened");
    files.push_back(*found);
    // An unlimited selection has a negative count, and so covers all.
    const auto covered =
        static_cast<std::uint64_t>(H5Sget_select_npoints(Handle(H5Pget_virtual_vspace(properties, index))));
    uncovered -= std::min(uncovered, covered);
  }
  if (uncovered != 0) failFile("is virtual, and " + std::to_string(uncovered) + " of its entries have no source");
  return files;
}

std::vector<std::filesystem::path> linkedFilesOf(hid_t file) {
  std::set<std::filesystem::path> files;
  collectLinkedFiles(openMember(file, "."), 0, files);
  files.erase(std::filesystem::weakly_canonical(fileNameOf(file)));
  return {files.begin(), files.end()};
}

}  // namespace tpczip::detail
