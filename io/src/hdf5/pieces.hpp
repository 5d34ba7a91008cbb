#pragma once

#include <functional>

#include "hdf5/backing.hpp"

namespace tpczip::detail {

/// A dataset of any type and size, which is read a piece at a time. The pieces are its chunks, or those that a copy
/// of it gets.
class Pieces {
 public:
  /// `dataset` must outlive it.
  explicit Pieces(hid_t dataset);

  /// Calls visit(offset, count) for each piece that was written, or with `evenUnwritten` for all, in row-major order.
  void forEach(bool evenUnwritten, const std::function<void(const Extents&, const Extents&)>& visit) const;
  /// The same, with the values in the dataset's own type.
  void read(bool evenUnwritten, const std::function<void(const Extents&, const Extents&, char*)>& visit) const;

  [[nodiscard]] bool hasOwnFillValue() const;
  /// Whether it has chunks that were never written, and that HDF5 can only fill in a file that is open for writing.
  [[nodiscard]] bool needsFillOfVariableLength() const;

  /// Whether its values can only be had as its chunks store them, for want of a filter.
  [[nodiscard]] bool isSealed() const;

  hid_t dataset;
  Handle type;
  Handle space;
  Handle properties;
  Backing backing;
  Extents extents;
  Extents shape;  ///< Of a piece.
  bool hasChunks;
};

}  // namespace tpczip::detail
