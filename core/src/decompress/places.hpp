#pragma once

#include "decompress/scratch.hpp"

namespace tpczip::detail {

/// Where the attached clusters belong, which is known before the track model runs.
struct AttachedPlaces {
  Segments tracks;
  Segments kept;              ///< The leading clusters of each track, which alone are placed.
  UnmanagedView<U16> places;  ///< One for each attached cluster.
  Segments rows;              ///< Of the attached clusters alone.
  /// In the `host` shape, for each chunk of tracks and each row: how many the chunks before it have there.
  /// In the `team` shape, for each attached cluster: its own slot in its row.
  UnmanagedView<U32> ranks;
};

/// Throws unless the later stages can rely on the columns' counts and ranges.
ColumnLayout checkColumns(const Context& context, const DeviceCompressedFrame& compressed,
                          const DecompressionScratch& scratch);

/// Follows the steps in row and sector.
AttachedPlaces placeAttached(const Context& context, const DeviceCompressedFrame& compressed, const Segments& tracks,
                             const Segments& kept, const DecompressionScratch& scratch);

/// What its kernels work on. They fill `places`, `ranks` and `rowLengths`.
struct Placing : AttachedPlaces {
  AttachedViews columns;
  bool differences;
  UnmanagedView<U32> rowLengths;
};

}  // namespace tpczip::detail
