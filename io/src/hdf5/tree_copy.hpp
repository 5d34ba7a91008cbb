#pragma once

#include <string>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// Copies a group with all below it, or a dataset, to the member `name` of `parent` in another file. Links stay links,
/// and all values end up in that file, with a checksum where HDF5 has one.
/// Warnings go to `source`, the context of the file that is read, and name `place`. `progress` is called after each
/// object, and may throw.
void copyTree(const Handle& object, hid_t parent, const std::string& name, IoContext& source, const std::string& place,
              const std::function<void()>& progress);

}  // namespace tpczip::detail
