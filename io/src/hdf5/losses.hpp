#pragma once

#include <cstdint>
#include <string>

#include "hdf5/handle.hpp"
#include "tpczip/internal/io_context.hpp"

// What an HDF5 file can hold and no copy of it keeps.

namespace tpczip::detail {

std::string commentOf(hid_t object);

/// The bytes of a file that are not HDF5's. Zeros do not count.
struct OuterBytes {
  OuterBytes(hid_t file, const std::string& path);

  bool inUserBlock = false;
  std::uint64_t afterEnd = 0;
};

void noteLostOuterBytes(hid_t file, IoContext& context);
/// `name` is that of `object`, or of what holds the references.
void noteLostComment(hid_t object, const std::string& name, const std::string& place, IoContext& context);
void noteLostReferences(const std::string& name, const std::string& place, IoContext& context);

}  // namespace tpczip::detail
