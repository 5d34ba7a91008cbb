#include <algorithm>
#include <deque>
#include <set>
#include <string>

#include "ctf/root_tree.hpp"
#include "windows/window_forms.hpp"

namespace tpczip::detail {
namespace {

constexpr const char* kTreeOfWindows = "O2bcranges";

void addWindowsOfTree(const ctf::RootFile& file, const ctf::Key& key, std::vector<Window>& windows) {
  // Compressed baskets can claim far more than the file's size would suggest.
  constexpr std::uint64_t kMostWindows = std::uint64_t{1} << 27;
  if (key.className == "ROOT::RNTuple")
    failFile(std::string(kTreeOfWindows) + ": is an RNTuple, but must be a TTree, which uproot writes with mktree");
  ctf::RootTree tree(file, key);
  within(kTreeOfWindows, [&] {
    if (tree.entries() > kMostWindows - windows.size())
      throw Error(ErrorKind::limit, "the list has over " + std::to_string(kMostWindows) + " windows");
    const auto column = [&](const char* name) {
      return tree.with(name, [&](ctf::Branch& branch) { return branch.numbersOf64Bits(tree.entries()); });
    };
    const std::vector<std::uint64_t> firsts = column("fBCstart");
    const std::vector<std::uint64_t> lasts = column("fBCend");
    for (std::size_t entry = 0; entry < firsts.size(); ++entry) {
      try {
        windows.push_back(checkedWindow(firsts[entry], lasts[entry]));
      } catch (const Error& error) {
        throw error.within("entry " + std::to_string(entry));
      }
    }
  });
}

}  // namespace

std::vector<Window> windowsOfAo2d(const ctf::RootFile& file) {
  std::vector<Window> windows;
  bool hasList = false;
  // Damage can make a directory its own ancestor.
  std::set<std::uint64_t> seen;
  std::deque<std::pair<std::string, ctf::Key>> directories;
  const auto addFrom = [&](const std::string& prefix, const std::vector<ctf::Key>& objects) {
    const ctf::Key* const tree = ctf::findKey(objects, kTreeOfWindows);
    if (tree != nullptr) addWindowsOfTree(file, *tree, windows);
    hasList = hasList || tree != nullptr;
    for (const ctf::Key& key : objects) {
      if ((key.className == "TDirectory" || key.className == "TDirectoryFile") && seen.insert(key.offset).second)
        directories.emplace_back(prefix + key.name, key);
    }
  };
  for (addFrom("", file.objects()); !directories.empty(); directories.pop_front()) {
    const auto& directory = directories.front();
    within(directory.first, [&] { addFrom(directory.first + "/", file.objectsIn(directory.second)); });
  }
  if (hasList) return windows;
  failFile(std::string("is a ROOT file with no list of windows: none of its directories has the tree ") +
           kTreeOfWindows + ". For a list of O2's IRFrame objects, write its bunch crossings as text");
}

}  // namespace tpczip::detail
