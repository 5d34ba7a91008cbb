#pragma once

#include <functional>
#include <map>
#include <string>

#include "hdf5/pieces.hpp"

namespace tpczip::detail {

/// The paths in an output of the objects that further trees of its input may lead to again.
using SharedObjects = std::map<std::string, std::string>;

/// Copies a group with all below it, or a dataset, to the member `name` of `parent` in another file. Links stay links,
/// and all values end up in that file, with a checksum where HDF5 has one. An object that an earlier call with `shared`
/// has copied gets a hard link.
/// Warnings go to `source`, the context of the file that is read, and name `place`. `progress` is called after each
/// object, and may throw.
void copyTree(const Handle& object, hid_t parent, const std::string& name, IoContext& source, const std::string& place,
              SharedObjects& shared, const std::function<void()>& progress);

/// `from` is called `path`.
void copyAttributes(hid_t from, hid_t copy, const std::string& path, IoContext& source, const std::string& place);
/// Into the creation properties of a copy of this type.
void copyFillValue(const Pieces& from, hid_t type, hid_t properties);

}  // namespace tpczip::detail
