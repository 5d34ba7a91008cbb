#pragma once

#include "execution/context.hpp"
#include "filter/scratch.hpp"
#include "tpczip/filter.hpp"

namespace tpczip::detail {

/// Checks the frame's rows, and fills `sectorRows`.
FilterScratch prepareFilter(const Context& context, const DeviceFrame& frame);

/// Drops the clusters without a mark. Unless `newPlaces` is empty, it gets the new index of each that stays.
void compactClusters(const Context& context, const ClusterMarks& marks, UnmanagedView<U32> newPlaces,
                     DeviceFrame& frame);

// These two are for a decoded frame, whose tracks share no cluster, and have equal flags and hit states.

/// Marks each track that has a marked cluster, and then all its clusters.
void markWholeTracks(const Context& context, const FilterScratch& scratch, const DeviceFrame& frame);

/// After `compactClusters`: drops the tracks without a mark. Gives the former index of each that stays.
UnmanagedView<const U32> compactTracks(const Context& context, const FilterScratch& scratch, DeviceFrame& frame);

}  // namespace tpczip::detail
