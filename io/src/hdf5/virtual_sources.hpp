#pragma once

#include <functional>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// Calls visit(dataset) for each source of a virtual dataset with these creation properties. Throws if one is missing
/// or too short, or if they leave a part of it uncovered: HDF5 would give fill values there, and no error.
void forEachVirtualSource(hid_t dataset, hid_t properties, const std::function<void(Handle)>& visit);

}  // namespace tpczip::detail
