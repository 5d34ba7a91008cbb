#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <vector>
#include "tpczip/internal/io_context.hpp"

#ifdef __NVCC__
// HDF5's constants expand to (H5open(), value), and nvcc drops those brackets inside a braced list.
#undef H5OPEN
#define H5OPEN H5open() < 0 ? 0:
#endif

namespace tpczip::detail {

/// Throws an Error that reads "<action>: <the cause>", with the cause taken from the HDF5 call that has just failed.
[[noreturn]] void failHdf5(std::string_view action);

/// Passes on the result of an HDF5 call, unless it is negative.
template <class Result>
Result checked(Result result, std::string_view action = "cannot read") {
  if (result < 0) failHdf5(action);
  return result;
}

inline constexpr std::string_view kCannotWrite = "cannot write";

/// Keeps HDF5 from printing its error stack on this thread while it lives.
class QuietHdf5 {
 public:
  QuietHdf5();
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printerData_ = nullptr;
};

/// Owns an HDF5 id of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id, std::string_view action = "cannot read") : id_(checked(id, action)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  [[nodiscard]] bool isOpen() const { return id_ >= 0; }
  [[nodiscard]] bool isGroup() const { return H5Iget_type(id_) == H5I_GROUP; }
  [[nodiscard]] bool isDataset() const { return H5Iget_type(id_) == H5I_DATASET; }

  /// For what was written to, where closing is the last write and may fail.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), kCannotWrite); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

using Extents = std::vector<hsize_t>;
/// None for a scalar or a null dataspace.
Extents extentsOf(hid_t space);
/// The entries of a dataspace, or the largest u64 if there are more.
std::uint64_t entriesOf(hid_t space);

/// The product, or the largest u64 if it is greater.
std::uint64_t saturatedProduct(std::uint64_t left, std::uint64_t right);

}  // namespace tpczip::detail
