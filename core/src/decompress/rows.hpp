#pragma once

#include "decompress/places.hpp"

namespace tpczip::detail {

/// Fills the frame's `nClusters` and the scratch's `rowStarts`, and gives the length of the longest row.
Scalar layOutRows(const Context& context, const Segments& unattachedRows, const AttachedPlaces& attached,
                  const DecompressionScratch& scratch, const DeviceFrame& frame);

/// Merges the attached records with the unattached clusters into `frame`, with each row in canonical order, and gives
/// the digest. If the frame has hits, it fills `hitCluster` too, in the order of the columns.
Scalar decodeRows(const Context& context, const DeviceCompressedFrame& compressed, const Segments& unattachedRows,
                  const AttachedPlaces& attached, const Segments& rows, const DecompressionScratch::Late& late,
                  const DeviceFrame& frame);

/// Sorts after the tag of any attached cluster, which is its index among them.
inline constexpr U32 kUnattachedTag = kNoIndex;

/// What both shapes know and do for each cluster.
struct RowDecoding {
  FieldViews columns;
  Segments unattachedRows;
  Segments attachedRows;
  Segments rows;
  bool differences;
  UnmanagedView<Record> records;
  FieldViews output;
  UnmanagedView<U32> hitCluster;  ///< Empty without tracks.

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool withTracks() const { return hitCluster.size() != 0; }

  KOKKOS_FORCEINLINE_FUNCTION void storeHit(std::size_t index, const Record& record) const {
    if (record.tag != kUnattachedTag) hitCluster(record.tag) = static_cast<U32>(index);
  }
};

}  // namespace tpczip::detail
