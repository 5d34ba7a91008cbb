#pragma once

#include "decompress/places.hpp"

namespace tpczip::detail {

/// Runs the track model. Each row's clusters go to `late.records`, in no fixed order, tagged with their index among the
/// kept ones. If any is lost, the records are void, and the model's `keptLengths` say where each track ends.
model::StrayCounts decodeTracks(const Context& context, const DeviceCompressedFrame& compressed,
                                const AttachedPlaces& attached, const Segments& rows, const model::ReachTable& reach,
                                const DecompressionScratch::Late& late);

/// Places the clusters of `tracks` and runs the track model, but leaves them in the order of the columns, tagged with
/// their places, as an encoder takes them. The records of a track beyond the model's `keptLengths` are void.
model::StrayCounts decodeInTrackOrder(const Context& context, const DeviceCompressedFrame& compressed,
                                      const Segments& tracks, const DecompressionScratch& scratch,
                                      const model::ModelScratch& modelScratch, UnmanagedView<Record> records,
                                      const model::ReachTable& reach = {});

/// Fills the frame's tracks and hit states, and turns round the hits that decoding the rows has given.
void restoreTracks(const Context& context, const DeviceCompressedFrame& compressed, const Segments& kept,
                   const DeviceFrame& frame);

}  // namespace tpczip::detail
