#pragma once

#include <string>
#include <vector>

#include "hdf5/handle.hpp"
#include "tpczip/array.hpp"

// Between an Array and values as HDF5 lays them out.
namespace tpczip::detail {

Array arrayOf(std::string name, hid_t type, const Extents& extents, const char* values);

/// Adds all attributes of `object`, in the byte order of their names.
void addAttributes(hid_t object, std::vector<Array>& attributes);

/// An Array's values as HDF5 takes them. They point into that Array, which must outlive this.
struct PackedArray {
  /// The axes beyond the first `rank` become part of the type.
  PackedArray(const Array& array, std::size_t rank);

  Handle type;
  std::vector<char> values;

 private:
  void packRecords(std::uint64_t count, const Array& array);

  std::vector<PackedArray> parts_;
};

}  // namespace tpczip::detail
