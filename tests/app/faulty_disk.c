// Preloaded into tpczip, this makes the disk fail or hang at a chosen output.
//   FAULTY_DISK_FULL=TEXT   writing beyond the first KiB of a file with TEXT in its path finds the disk full
//   FAULTY_DISK_HANGS=TEXT  syncing such a file makes the file `hanging`, and waits until that is removed
//   FAULTY_DISK_KILLS=TEXT  reading such a file raises the signal FAULTY_DISK_SIGNAL, or SIGKILL

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int isChosen(int descriptor, const char* variable) {
  const char* text = getenv(variable);
  char link[64];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return text != NULL && readlink(link, path, sizeof path - 1) > 0 && strstr(path, text) != NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  if (offset + size > 1024 && isChosen(descriptor, "FAULTY_DISK_FULL")) {
    errno = ENOSPC;
    return -1;
  }
  return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
  const char* number = getenv("FAULTY_DISK_SIGNAL");
  if (isChosen(descriptor, "FAULTY_DISK_KILLS")) raise(number != NULL ? (int)strtol(number, NULL, 10) : SIGKILL);
  return syscall(SYS_pread64, descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
  if (isChosen(descriptor, "FAULTY_DISK_HANGS")) {
    close(creat("hanging", 0600));
    while (access("hanging", F_OK) == 0) usleep(5000);
  }
  return (int)syscall(SYS_fsync, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
