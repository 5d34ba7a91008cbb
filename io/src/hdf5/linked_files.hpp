#pragma once

#include <filesystem>
#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

enum class Reach : std::uint8_t {
  values,   ///< The files whose values a reader takes.
  anyLink,  ///< Also those that only a link under `extra/` names, which is copied as a link.
};

/// The other files that `file` reaches through external links, virtual datasets and external storage, sorted. What
/// cannot be opened is passed over, since it fails again when it is read, with its place named.
std::vector<std::filesystem::path> linkedFilesOf(hid_t file, Reach reach);

}  // namespace tpczip::detail
