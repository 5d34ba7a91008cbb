#include "tpczip/internal/pending_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>
#include <vector>

#include "tpczip/internal/temporary_names.hpp"
#include "tpczip/internal/thread_budget.hpp"

namespace tpczip::detail {
namespace {

constexpr std::uint64_t kWriteBackBytes = std::uint64_t{4} << 20;

/// The name of a live temporary, where a signal handler can read it without locks or allocation.
struct NameSlot {
  std::atomic<bool> taken;
  std::atomic<bool> filled;
  std::array<char, PATH_MAX> path;
};

/// More than the files that a pipeline has in hand.
std::array<NameSlot, 320> nameSlots;
std::atomic<bool> pendingFilesAbandoned;

/// Gives -1 if no slot is free: such a file is then left for `removeLeftovers` after a signal.
int publishName(const std::string& path) {
  if (path.size() >= PATH_MAX) return -1;
  for (std::size_t index = 0; index < nameSlots.size(); ++index) {
    NameSlot& slot = nameSlots[index];
    if (slot.taken.exchange(true)) continue;
    slot.path[path.copy(slot.path.data(), path.size())] = '\0';
    slot.filled = true;
    return static_cast<int>(index);
  }
  return -1;
}

void syncToDisk(const Descriptor& file) {
  const Waiting waiting;
  // Some file systems have no way to sync, above all for folders.
  if (fsync(file.number()) != 0 && errno != EINVAL && errno != ENOTSUP) failSystem("cannot write", errno);
}

void setTime(const Descriptor& file, std::int64_t nanoseconds) {
  const std::chrono::nanoseconds time(nanoseconds);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::array<timespec, 2> times{timespec{0, UTIME_OMIT}, timespec{seconds.count(), (time - seconds).count()}};
  futimens(file.number(), times.data());
}

/// False if the name was taken and that file was kept.
bool giveFinalName(const std::filesystem::path& from, const std::filesystem::path& to, IfExists ifExists) {
  if (ifExists == IfExists::keep) {
    // Unlike a check before a rename, this is atomic, also on NFS. Some file systems have no hard links.
    if (link(from.c_str(), to.c_str()) == 0) return true;
    if (access(to.c_str(), F_OK) == 0) return false;
  }
  if (std::rename(from.c_str(), to.c_str()) != 0) failSystem("cannot give the file its name", errno);
  return true;
}

}  // namespace

PendingFile::PendingFile(const std::filesystem::path& path, const Readers& readers) : readers_(readers) {
  namespace fs = std::filesystem;
  std::error_code error;
  path_ = fs::absolute(path, error);
  if (error) failSystem("cannot create", error.value());
  const fs::file_status status = fs::status(path_, error);
  if (error == std::errc::filename_too_long) failSystem("cannot create", error.value());
  if (!path_.has_filename() || fs::is_directory(status)) throw Error(ErrorKind::io, "is a folder, not a file");
  if (fs::exists(status) && !fs::is_regular_file(status)) throw Error(ErrorKind::io, "is not a regular file");
  fs::create_directories(path_.parent_path(), error);
  if (error) failSystem("cannot create its folder", error.value());
  rlimit limit = {};
  sizeLimit_ = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  if (!isNameless(path_)) {
    createTemporary();
    return;
  }
  descriptor_ = Descriptor(open(path_.c_str(), O_RDWR | O_TRUNC | O_CLOEXEC));
  if (descriptor_.number() < 0) failSystem("cannot write", errno);
}

PendingFile::~PendingFile() { removeTemporary(); }

void PendingFile::createTemporary() {
  openTemporary(0666 & readers_.mode);
  struct stat status = {};
  if (!readers_.group || (fstat(descriptor_.number(), &status) == 0 && status.st_gid == *readers_.group)) return;
  // One of the wrong group may have opened that file already, so the next starts out closed to them.
  removeTemporary();
  openTemporary(S_IRUSR | S_IWUSR);
  if (fchown(descriptor_.number(), static_cast<uid_t>(-1), *readers_.group) == 0) {
    fchmod(descriptor_.number(), status.st_mode);
  } else {
    readers_ = {S_IRWXU, std::nullopt};
  }
}

void PendingFile::openTemporary(mode_t mode) {
  temporary_ = temporaryNameFor(path_);
  slot_ = publishName(temporary_.string());
  const int number = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  const int code = errno;
  descriptor_ = Descriptor(number);
  if (number >= 0 && !pendingFilesAbandoned) return;
  removeTemporary();
  if (number < 0) failSystem("cannot create", code);
  throw Cancelled();
}

void PendingFile::removeTemporary() noexcept {
  if (descriptor_.number() >= 0) {
    descriptor_ = Descriptor();  // First, since NFS keeps an open file under yet another name.
    unlink(temporary_.c_str());
  }
  if (slot_ < 0) return;
  nameSlots[slot_].filled = false;
  nameSlots[slot_].taken = false;
  slot_ = -1;
}

// A run on another node took the file for a leftover, say while this one was suspended. It is still open here.
void PendingFile::restoreTemporary() {
  const Descriptor removed = std::move(descriptor_);
  removeTemporary();
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  createTemporary();
  copyFrom(removed);
}

void PendingFile::copyFrom(const Descriptor& file) {
  std::vector<char> block(std::size_t{1} << 20);
  for (std::uint64_t offset = 0; offset < file.size(); offset += block.size()) {
    write(offset, block.data(), file.readUpTo(offset, block.data(), block.size()));
  }
}

Descriptor PendingFile::startAsCopy() {
  Descriptor earlier(open(path_.c_str(), O_RDWR | O_CLOEXEC));
  if (earlier.number() < 0) failSystem("cannot write", errno);
  const bool isLocked = flock(earlier.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Another writer may have replaced the file before it gave up its lock.
  struct stat held = {};
  struct stat named = {};
  if (isLocked || fstat(earlier.number(), &held) != 0 || stat(path_.c_str(), &named) != 0 ||
      held.st_ino != named.st_ino)
    throw Error(ErrorKind::io, kStillBeingWritten);
  const bool keepsGroup = fchown(descriptor_.number(), static_cast<uid_t>(-1), held.st_gid) == 0;
  fchmod(descriptor_.number(), held.st_mode & (keepsGroup ? ACCESSPERMS : S_IRWXU | S_IRWXO));
  copyFrom(earlier);
  return earlier;
}

// The system would answer with SIGXFSZ, which ends the process and leaves the temporary behind.
void PendingFile::checkSizeLimit(std::uint64_t size) const {
  if (size <= sizeLimit_) return;
  failSystem("cannot write beyond the file size limit of " + std::to_string(sizeLimit_) + " bytes", EFBIG);
}

void PendingFile::write(std::uint64_t offset, const void* bytes, std::size_t size) {
  checkSizeLimit(offset + size);
  descriptor_.write(offset, bytes, size);
  bytesSinceWriteBack_ += size;
  if (bytesSinceWriteBack_ < kWriteBackBytes) return;
  // A hint: the disk works from now on, and the sync in `commit` has less to wait for.
  sync_file_range(descriptor_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  bytesSinceWriteBack_ = 0;
}

void PendingFile::resize(std::uint64_t size) {
  checkSizeLimit(size);
  if (ftruncate(descriptor_.number(), static_cast<off_t>(size)) != 0) failSystem("cannot write", errno);
}

// Some file systems have no modes or times to set, and the bytes matter more.
void PendingFile::setModeAndTime(std::optional<mode_t> mode, std::optional<std::int64_t> time) {
  if (mode) fchmod(descriptor_.number(), *mode & readers_.mode);
  time_ = time;
}

std::optional<std::uint64_t> PendingFile::commit(IfExists ifExists, Sync sync) {
  if (temporary_.empty()) return descriptor_.size();
  if (!pendingFilesAbandoned && access(temporary_.c_str(), F_OK) != 0) restoreTemporary();
  if (!pendingFilesAbandoned && sync == Sync::yes) syncToDisk(descriptor_);
  if (pendingFilesAbandoned) throw Cancelled();
  const std::uint64_t size = descriptor_.size();
  if (time_) setTime(descriptor_, *time_);  // Only now, since another run takes an old temporary for a leftover.
  const bool named = giveFinalName(temporary_, path_, ifExists);
  removeTemporary();
  if (!named) return std::nullopt;
  // A folder may allow writing but not reading; it cannot be synced then.
  const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.number() >= 0 && sync == Sync::yes) syncToDisk(folder);
  return size;
}

void abandonPendingFiles() noexcept {
  const int interruptedErrno = errno;
  pendingFilesAbandoned = true;
  for (const NameSlot& slot : nameSlots) {
    if (slot.filled) unlink(slot.path.data());
  }
  errno = interruptedErrno;
}

}  // namespace tpczip::detail
