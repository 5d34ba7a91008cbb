#include "tpczip/internal/readers.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>

namespace tpczip::detail {

Readers Readers::of(const std::vector<std::filesystem::path>& files) {
  const Readers owner{S_IRWXU, std::nullopt};
  Readers readers;
  for (const std::filesystem::path& file : files) {
    struct stat status = {};
    if (stat(file.c_str(), &status) != 0 || (status.st_mode & S_IRGRP) == 0) return owner;
    if ((status.st_mode & S_IROTH) != 0) continue;
    // With an access list, the group's bits are only a mask, and the group itself may have no right to read.
    if (getxattr(file.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return owner;
    if (readers.group.value_or(status.st_gid) != status.st_gid) return owner;
    readers = {S_IRWXU | S_IRWXG, status.st_gid};
  }
  return readers;
}

}  // namespace tpczip::detail
