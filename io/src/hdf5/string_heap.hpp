#pragma once

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// Throws if an attribute or a dataset has strings of variable length whose storage is damaged. HDF5 keeps those in
/// heaps with no checksum and trusts the sizes there, so one flipped bit can make it loop for ever or crash.
void checkStringHeaps(hid_t object, hid_t type, hid_t space);

}  // namespace tpczip::detail
