// These stand in for the C library's functions throughout the test program.

#include "system_faults.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace {

using tpczip::test::SystemFaults;

bool failsWith(int SystemFaults::* code) {
  const SystemFaults* faults = SystemFaults::current;
  if (faults == nullptr || faults->*code == 0) return false;
  errno = faults->*code;
  return true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int flock(int descriptor, int operation) noexcept {
  return failsWith(&SystemFaults::lockError) ? -1 : static_cast<int>(syscall(SYS_flock, descriptor, operation));
}

extern "C" int link(const char* from, const char* to) noexcept {
  return failsWith(&SystemFaults::linkError) ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

extern "C" int fsync(int descriptor) {
  if (SystemFaults* faults = SystemFaults::current) ++faults->syncs;
  return failsWith(&SystemFaults::syncError) ? -1 : static_cast<int>(syscall(SYS_fsync, descriptor));
}

extern "C" ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  SystemFaults* faults = SystemFaults::current;
  if (faults != nullptr && faults->freeDiskBytes == 0) {
    errno = ENOSPC;
    return -1;
  }
  if (faults != nullptr && faults->freeDiskBytes > 0) {
    size = std::min<size_t>(size, faults->freeDiskBytes);
    faults->freeDiskBytes -= static_cast<std::int64_t>(size);
  }
  return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
