#pragma once

#include "models/models.hpp"

namespace tpczip::detail::skim {

/// Where a row's pads lie, in centimetres.
struct RowPlace {
  float x;
  float padWidth;
  float halfPads;
};

/// Bunch crossings since the frame's start, with both ends.
struct Crossings {
  I32 first;
  I32 last;
};

/// The least and the greatest time of a track's clusters.
struct TimeRange {
  U32 earliest;
  U32 latest;
};

/// The stage also has the early scratch of `decompress`.
struct SkimScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::late;
  FrameHeader header;
  U64 nWindows;
  bool runsModel;

  UnmanagedView<Crossings> windows = buffer<Crossings>(nWindows);
  UnmanagedView<RowPlace> rowPlaces = buffer<RowPlace>(kRows);
  UnmanagedView<TimeRange> trackTimes = buffer<TimeRange>(header.nTracks);
  UnmanagedView<U32> trackStays = buffer<U32>(header.nTracks);
  UnmanagedView<U32> trackLengths = buffer<U32>(header.nTracks);  ///< 0 for one that goes.
  UnmanagedView<U32> newTracks = buffer<U32>(header.nTracks + 1);
  UnmanagedView<U32> newTrackStarts = buffer<U32>(header.nTracks + 1);
  UnmanagedView<U32> rowLengths = buffer<U32>(kSectorRows);
  UnmanagedView<U32> newRowStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<U32> times = buffer<U32>(header.nUnattachedClusters);
  UnmanagedView<U16> pads = buffer<U16>(header.nUnattachedClusters);
  UnmanagedView<U8> clusterStays = buffer<U8>(header.nUnattachedClusters);
  /// Each row starts with the places in it of its clusters that stay.
  UnmanagedView<U32> sources = buffer<U32>(header.nUnattachedClusters);
  UnmanagedView<Record> attached = buffer<Record>(runsModel ? header.nAttachedClusters : 0);
  model::ModelScratch model{*this, runsModel ? header.nTracks : 0, bytes};
};

}  // namespace tpczip::detail::skim
