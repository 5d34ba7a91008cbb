#pragma once

#include "hdf5/handle.hpp"

namespace tpczip::detail {

struct TypePart {
  Handle type;
  std::size_t offset = 0;  ///< Of a compound's member, and so is the next.
  std::string name;
};

/// The members of a compound, or what an array or a sequence consists of. None for other types.
std::vector<TypePart> partsOf(hid_t type);
Extents arrayExtentsOf(hid_t type);
/// Whether it is a string or a sequence of variable length, or holds one.
bool hasVariableLength(hid_t type);
bool hasReferences(hid_t type);

/// A type with the same layout that HDF5 1.10 can store. A copy would keep the encoding of its file, which may be
/// newer.
Handle portableType(hid_t type);

}  // namespace tpczip::detail
