#include "tpczip/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include "tpczip/error.hpp"

namespace tpczip {
namespace {

using detail::failSystem;

struct stat statusOf(int descriptor) {
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) failSystem("cannot get the size", errno);
  return status;
}

}  // namespace

void detail::failSystem(const std::string& action, int code) {
  throw Error(ErrorKind::io, action + ": " + std::generic_category().message(code));
}

bool detail::isNameless(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && std::filesystem::canonical(path, error).empty() &&
         error == std::errc::no_such_file_or_directory;
}

std::filesystem::path detail::withoutLinks(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::openToRead(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.number_ < 0) failSystem("cannot open", errno);
  const mode_t mode = statusOf(file.number_).st_mode;
  if (S_ISDIR(mode)) throw Error(ErrorKind::io, "is a folder, not a file");
  if (!S_ISREG(mode)) throw Error(ErrorKind::io, "is not a regular file");
  // Any other failure means that the file system has no locks.
  if (flock(file.number_, LOCK_SH | LOCK_NB) == 0) {
    flock(file.number_, LOCK_UN);
  } else if (errno == EWOULDBLOCK) {
    throw Error(ErrorKind::io, detail::kStillBeingWritten);
  }
  return file;
}

std::uint64_t Descriptor::size() const { return static_cast<std::uint64_t>(statusOf(number_).st_size); }

std::size_t Descriptor::readUpTo(std::uint64_t offset, void* bytes, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count =
        pread(number_, static_cast<char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) failSystem("cannot read", errno);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

void Descriptor::read(std::uint64_t offset, void* bytes, std::size_t size) const {
  if (readUpTo(offset, bytes, size) != size) {
    throw Error(ErrorKind::badData, "is cut short: it ends before byte " + std::to_string(offset + size));
  }
}

bool Descriptor::holdsOnlyZeros(std::uint64_t start, std::uint64_t end) const {
  constexpr std::uint64_t kBlockBytes = std::uint64_t{1} << 20;
  std::vector<char> block;
  for (std::uint64_t offset = start; offset < end; offset += block.size()) {
    block.resize(std::min(kBlockBytes, end - offset));
    read(offset, block.data(), block.size());
    if (std::ranges::count(block, 0) != std::ssize(block)) return false;
  }
  return true;
}

void Descriptor::write(std::uint64_t offset, const void* bytes, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        pwrite(number_, static_cast<const char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) failSystem("cannot write", ENOSPC);
    if (count < 0 && errno != EINTR) failSystem("cannot write", errno);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void allowAllDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace tpczip
