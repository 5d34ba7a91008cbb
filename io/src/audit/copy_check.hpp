#pragma once

#include "hdf5/pieces.hpp"

// Each throws, with the cause, unless `copy` has all that `original` holds. How either is stored does not count.
namespace tpczip::detail {

/// For a dataset's or an attribute's type: throws if it means something that no other file can hold.
void checkTypeCanMove(hid_t type);
void checkCopyOfType(hid_t original, hid_t copy);
void checkCopyOfFillValue(const Pieces& original, const Pieces& copy);
void checkCopyOfAttribute(hid_t original, hid_t copy);
/// Its type, shape, values and fill value, but not its attributes.
void checkCopyOfDataset(hid_t original, hid_t copy, const IoContext& context);

}  // namespace tpczip::detail
