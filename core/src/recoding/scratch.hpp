#pragma once

#include "compress/scratch.hpp"
#include "recoding/found_clusters.hpp"

namespace tpczip::detail::recoding {

/// The encoder reads whole vectors of records, also at the end of the last track.
inline constexpr U64 kSpareRecords = 64;

/// For the way to tpczip's columns. The finder takes O2's unattached clusters as the clusters of a frame.
struct RecodingScratch : CompressionScratch {
  RecodingScratch(const ScratchLayout& base, const FrameHeader& header, bool finds)
      : CompressionScratch{base, {finds ? header.nUnattachedClusters : 0, header.nTracks}, finds} {}

  UnmanagedView<U32> startsInO2 = buffer<U32>(shape.tracks + 1);
  UnmanagedView<U32> times = buffer<U32>(shape.clusters);
  UnmanagedView<U16> pads = buffer<U16>(shape.clusters);
};

/// For putting the tracks back in O2's order.
struct ReorderingScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameHeader header;

  UnmanagedView<U32> sources = buffer<U32>(header.nTracks);
  UnmanagedView<U32> startsBefore = buffer<U32>(header.nTracks + 1);
  UnmanagedView<U32> startsAfter = buffer<U32>(header.nTracks + 1);
  UnmanagedView<U32> column = buffer<U32>(header.nAttachedClusters);
};

/// For running a track model in either direction.
struct TrackScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::late;
  U64 tracks;
  U64 records = 0;
  U64 foundClusters = 0;
  U64 restClusters = 0;
  U64 legs = 0;

  UnmanagedView<Record> attached = buffer<Record>(records + kSpareRecords);
  UnmanagedView<U8> qPt = buffer<U8>(tracks);
  UnmanagedView<U32> newLegs = buffer<U32>(legs);
  RowParts rows{*this, foundClusters, restClusters};
  model::ModelScratch model{*this, tracks, bytes};
};

}  // namespace tpczip::detail::recoding
