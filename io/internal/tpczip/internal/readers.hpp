#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

namespace tpczip::detail {

/// Who besides its owner may read a new file.
struct Readers {
  /// Those who may read all of `files`.
  static Readers of(const std::vector<std::filesystem::path>& files);

  /// The bits that its mode may have.
  mode_t mode = 0777;
  /// If set, the group's bits are for this group alone.
  std::optional<gid_t> group;
};

}  // namespace tpczip::detail
