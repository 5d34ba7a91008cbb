#include "tpczip/internal/frame_checks.hpp"

#include <cmath>

namespace tpczip {
namespace {

void checkAtMost(const std::string& what, std::uint64_t count, std::uint64_t limit) {
  if (count <= limit) return;
  throw Error(ErrorKind::limit,
              what + ": " + std::to_string(count) + " is over the limit of " + std::to_string(limit) + " a frame");
}

void checkHeaderCounts(const FrameHeader& header) {
  using std::to_string;
  checkAtMost("nInputClusters", header.nInputClusters, kMaxClusters);
  checkAtMost("nAttachedClusters", header.nAttachedClusters, kMaxClusters);
  checkAtMost("nUnattachedClusters", header.nUnattachedClusters, kMaxClusters);
  checkAtMost("nRejectedClusters", header.nRejectedClusters, kMaxClusters);
  checkAtMost("nTracks", header.nTracks, kMaxTracks);
  if (header.nTracks > header.nAttachedClusters || (header.nTracks == 0 && header.nAttachedClusters != 0)) {
    detail::failData("nTracks: " + to_string(header.nTracks) + " tracks cannot hold the " +
                     to_string(header.nAttachedClusters) + " clusters of nAttachedClusters");
  }
  if (header.nFoundTracks > header.nTracks) {
    detail::failData("nFoundTracks: is " + to_string(header.nFoundTracks) + ", but nTracks is only " +
                     to_string(header.nTracks));
  }
  if (header.nStoredClusters() + header.nRejectedClusters != header.nInputClusters) {
    detail::failData("nInputClusters: is " + to_string(header.nInputClusters) +
                     ", but nAttachedClusters, nUnattachedClusters and nRejectedClusters add up to " +
                     to_string(header.nStoredClusters() + header.nRejectedClusters));
  }
}

}  // namespace

void checkLimits(const FrameShape& shape) {
  checkAtMost("clusters", shape.clusters, kMaxClusters);
  checkAtMost("tracks", shape.tracks, kMaxTracks);
  checkAtMost("hits", shape.hits, kMaxHits);
}

void checkHeader(const FrameHeader& header) {
  using std::to_string;
  const bool modelMayStray = detail::checkTrackModel(header.trackModel);
  if (header.nCompressionModes > (kModeTruncate | kModeDifferences | kModeTrackModel)) {
    detail::failData("nCompressionModes: " + to_string(header.nCompressionModes) + " is not a sum of 1, 2 and 4");
  }
  checkHeaderCounts(header);
  if (header.nTracks != 0 && (header.trackModel == 0 || (header.nCompressionModes & kModeTrackModel) == 0)) {
    detail::failData("trackModel: the frame has tracks but no track model");
  }
  const std::uint64_t mayStray = modelMayStray ? header.count(Length::residual) : 0;
  if (header.nLostClusters > mayStray || header.nClampedClusters > mayStray - header.nLostClusters) {
    detail::failData("nLostClusters, nClampedClusters: are more than the track model can have lost or clamped");
  }
  if (!std::isfinite(header.solenoidBz)) detail::failData("solenoidBz: is not a finite number");
}

void detail::checkLength(std::string_view column, std::uint64_t actual, std::uint64_t expected) {
  if (actual == expected) return;
  failData(std::string(column) + ": has " + std::to_string(actual) + " entries, expected " + std::to_string(expected));
}

}  // namespace tpczip
