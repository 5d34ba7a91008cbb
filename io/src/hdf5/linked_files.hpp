#pragma once

#include <filesystem>
#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// The files that hold the sources of a virtual dataset with these creation properties. Throws if one is missing, or
/// if they leave part of it uncovered: for both, HDF5 would give fill values and no error.
std::vector<std::filesystem::path> virtualSourceFiles(hid_t dataset, hid_t properties);

/// The other files that `file` reaches through external links and virtual datasets, sorted. What cannot be opened is
/// passed over, since reading it fails later, with its place named.
std::vector<std::filesystem::path> linkedFilesOf(hid_t file);

}  // namespace tpczip::detail
