#include "machine/system_files.hpp"

#include <unistd.h>

#include <array>
#include <fstream>

namespace tpczip::jobs {

std::optional<std::uint64_t> numberInFile(const std::filesystem::path& file, const std::string& label) {
  std::ifstream stream(file);
  for (std::string word; word != label && stream >> word;) {
  }
  std::int64_t number = 0;
  // cgroups write "max" or -1 for no limit.
  if (stream >> number && number >= 0) return number;
  return std::nullopt;
}

std::vector<std::filesystem::path> cgroupFolders(const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(std::filesystem::path("/sys/fs/cgroup") / controllers);
    for (const auto& part : std::filesystem::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace tpczip::jobs
