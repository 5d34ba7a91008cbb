#pragma once

#include <functional>
#include <map>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// Checks the storage of an attribute's or a dataset's strings and sequences of variable length. HDF5 keeps those in
/// heaps with no checksum and trusts the sizes there, so one flipped bit can make it loop for ever or crash.
class HeapCheck {
 public:
  HeapCheck(hid_t object, hid_t type);

  /// read(memoryType, target) must give `entries` of the object's values. Throws if their storage is damaged.
  void check(std::uint64_t entries, const std::function<void(hid_t, void*)>& read);

  /// A type in which HDF5 gives the places of one member's values, and leaves the heap alone.
  struct Probe {
    Handle type;
    std::size_t itemBytes;  ///< 0 if unknown.
  };

 private:
  std::string file_;
  hsize_t base_ = 0;
  std::vector<Probe> probes_;
  std::map<std::uint64_t, std::map<std::uint32_t, std::uint64_t>> sizesByHeap_;
};

}  // namespace tpczip::detail
