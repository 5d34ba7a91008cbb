#pragma once

#include <filesystem>
#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

enum class Reach : std::uint8_t {
  values,   ///< The files whose values a reader takes.
  anyLink,  ///< Also those that only a link under `extra/` names, which is copied as a link.
};

struct LinkedFiles {
  std::vector<std::filesystem::path> paths;  ///< Sorted. `anyLink` leaves symbolic links in them, as these may change.
  bool areAll = true;                        ///< False if something that may lead to more could not be read.
};

/// The other files that `file` reaches through external links, virtual datasets and external storage. What cannot be
/// opened is no error here, since it fails again when it is read, with its place named.
LinkedFiles linkedFilesOf(hid_t file, Reach reach);

}  // namespace tpczip::detail
