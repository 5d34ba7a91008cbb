#pragma once

#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// Zeroed room for all values of a dataspace, in a type of any kind. It frees what HDF5 allocates for those of variable
/// length. The type and the space outlive it.
class RawValues {
 public:
  RawValues(hid_t type, hid_t space) : type_(type), space_(space) {
    bytes_.resize(saturatedProduct(entriesOf(space), H5Tget_size(type)));
  }
  RawValues(const RawValues&) = delete;
  RawValues& operator=(const RawValues&) = delete;

  ~RawValues() {
    if (bytes_.empty()) return;
    if (H5Tdetect_class(type_, H5T_VLEN) <= 0 && H5Tdetect_class(type_, H5T_STRING) <= 0 &&
        H5Tis_variable_str(type_) <= 0) {
      return;
    }
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type_, space_, H5P_DEFAULT, bytes_.data());
#else
    H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, bytes_.data());
#endif
  }

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  char* data() { return bytes_.data(); }

 private:
  hid_t type_;
  hid_t space_;
  std::vector<char> bytes_;
};

}  // namespace tpczip::detail
