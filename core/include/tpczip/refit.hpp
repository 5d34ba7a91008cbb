#pragma once

#include <cstdint>

#include "tpczip/error.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

struct RefitSettings {
  double driftSpeed = 0.516;  ///< In cm a time bin.
  double vertexZ = 0;         ///< Where the tracks left the beam line, in cm. Only `t0` depends on it.
};

/// A track as a helix, in the ideal geometry, without energy loss. What has no answer is NaN, as all is for a track
/// that is not `ok`. A circle takes 3 hits, and a mean of charges 10. Without a field the track is a line.
struct TrackFit {
  static constexpr double kNone = Kokkos::Experimental::quiet_NaN_v<double>;

  double pt = kNone;    ///< In GeV/c. NaN without a field.
  double p = kNone;     ///< In GeV/c. NaN without a field.
  double eta = kNone;   ///< The pseudorapidity.
  double phi = kNone;   ///< The direction where the track is nearest to the beam line, from 0 to 2 pi.
  double tanl = kNone;  ///< pz / pt.
  double dca = kNone;   ///< The distance of closest approach to the beam line, in cm.
  /// The time bin of the track's collision. A track that crosses the central electrode has it from that crossing. Any
  /// other is taken to come from `vertexZ`, and has NaN if its circle never comes inside the first row.
  double t0 = kNone;
  double dEdx = kNone;      ///< The mean of the lowest 60% of the hits' qTot per cm of path.
  double meanQTot = kNone;  ///< The mean of the lowest 60% of the hits' qTot.
  double rmsXY = kNone;     ///< Of the hits' distances from the circle, in cm.
  double rmsZ = kNone;      ///< Of the hits' distances in z from the helix, in cm.
  std::int8_t charge = 0;   ///< 1 or -1; 0 where `pt` is NaN.
  std::int8_t side = 0;     ///< Of the innermost hit: 1 for A, -1 for C, and 0 without a hit.
  bool crosses = false;     ///< Whether it has hits on both sides of the central electrode.
};

/// Fits each track of `frame` to those of its hits that the tracker did not reject. Of the frame it reads only
/// solenoidBz, nClusters, time, pad, qTot, ok, nHits, hitCluster and hitState, and throws Error if they disagree.
/// `fits` is allocated anew unless it has an entry for each track. Waits for `exec`.
/// The two shapes of kernel add in different orders, so their results can differ in the last digits.
void refitTracks(const ExecSpace& exec, const DeviceFrame& frame, const RefitSettings& settings, Workspace& workspace,
                 DeviceView<TrackFit>& fits);

}  // namespace tpczip
