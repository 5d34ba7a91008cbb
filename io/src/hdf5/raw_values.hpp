#pragma once

#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// The most bytes of an attribute, or of a dataset of unknown type, that are held in memory at once.
inline constexpr std::uint64_t kMaxRawBytes = std::uint64_t{64} << 20;

/// Zeroed room for all values of a dataspace, in a type of any kind. It frees what HDF5 allocates for those of variable
/// length. The type and the space outlive it.
class RawValues {
 public:
  RawValues(hid_t type, hid_t space) : type_(type), space_(space) {
    const std::uint64_t size = saturatedProduct(entriesOf(space), H5Tget_size(type));
    checkSize(size);
    bytes_.resize(size);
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

  static void checkSize(std::uint64_t size) {
    if (size <= kMaxRawBytes) return;
    throw Error(ErrorKind::limit, std::to_string(size) + " bytes is over the limit of 64 MiB for an attribute");
  }

 private:
  hid_t type_;
  hid_t space_;
  std::vector<char> bytes_;
};

}  // namespace tpczip::detail
