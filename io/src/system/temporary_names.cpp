#include "tpczip/internal/temporary_names.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <random>
#include <string>

#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporarySuffix = ".tpczip-part";
// A writer touches its file with every frame. Should it be slower than this, it restores the file when it commits.
constexpr std::chrono::minutes kSilenceOnAnotherNode{10};
// By then the process that has the writer's number is taken to be another.
constexpr std::chrono::hours kSilenceOnThisNode{24};

std::string firstLineOf(const std::string& path) {
  std::string line;
  std::ifstream stream(path);
  std::getline(stream, line);
  return line;
}

/// The same for just those processes that see each other's process ids: containers may share a host name.
const std::string& nodeToken() {
  static const std::string token = [] {
    std::array<char, 256> host = {};
    gethostname(host.data(), host.size() - 1);
    std::error_code ignored;
    const std::string identity = host.data() + firstLineOf("/proc/sys/kernel/random/boot_id") +
                                 fs::read_symlink("/proc/self/ns/pid", ignored).string();
    return std::to_string(hashBytes(identity.data(), identity.size()));
  }();
  return token;
}

bool processHasEnded(pid_t process) {
  if (kill(process, 0) != 0) return errno == ESRCH;
  const std::string status = firstLineOf("/proc/" + std::to_string(process) + "/stat");
  const std::size_t nameEnd = status.rfind(')');
  return nameEnd != std::string::npos && status.compare(nameEnd, 3, ") Z") == 0;
}

bool isLeftover(const fs::path& path) {
  std::error_code error;
  const auto changed = fs::last_write_time(path, error);
  if (error) return false;
  const auto silence = fs::file_time_type::clock::now() - changed;
  const std::string owner = path.stem().extension().string();
  const std::string thisNode = "." + nodeToken() + "-";
  if (!owner.starts_with(thisNode)) return silence > kSilenceOnAnotherNode;
  const auto process = static_cast<pid_t>(std::strtol(owner.c_str() + thisNode.size(), nullptr, 10));
  return (process > 0 && processHasEnded(process)) || silence > kSilenceOnThisNode;
}

}  // namespace

fs::path temporaryNameFor(const fs::path& path) {
  return hiddenNameFor(path, "." + nodeToken() + "-" + std::to_string(getpid()) + "-" +
                                 std::to_string(std::random_device()()) + std::string(kTemporarySuffix));
}

fs::path hiddenNameFor(const fs::path& path, const std::string& suffix) {
  constexpr std::size_t kLongestPart = 160;  // A whole name may have 255 bytes.
  std::string name = path.filename().string();
  if (name.size() > kLongestPart) name = std::to_string(hashBytes(name.data(), name.size()));
  return path.parent_path() / ("." + name + suffix);
}

bool isTemporaryName(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') && name.ends_with(kTemporarySuffix);
}

std::size_t removeLeftovers(const fs::path& folder) noexcept {
  std::size_t removed = 0;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder)) {
      if (isTemporaryName(entry.path()) && isLeftover(entry.path()) && unlink(entry.path().c_str()) == 0) ++removed;
    }
  } catch (const std::exception&) {
    return removed;  // A folder that is not there yet, or cannot be listed, holds nothing to remove.
  }
  return removed;
}

}  // namespace tpczip::detail
