#pragma once

#include <cstdint>

#include "tpczip/settings.hpp"

namespace tpczip {

/// The id of the track model that `compress` uses by default.
inline constexpr std::uint32_t kTrackModel = 1;
/// The ids of O2's model, in the order of O2Variant.
inline constexpr std::uint32_t kTrackModelO2 = 2;
inline constexpr std::uint32_t kTrackModelO2Angles2026 = 3;
inline constexpr std::uint32_t kTrackModelO2NoClamps = 4;

constexpr std::uint32_t trackModelOf(O2Variant variant) { return kTrackModelO2 + static_cast<std::uint32_t>(variant); }
/// The other way, for one of O2's models.
constexpr O2Variant variantOf(std::uint32_t trackModel) { return static_cast<O2Variant>(trackModel - kTrackModelO2); }

/// The bits of `FrameHeader::nCompressionModes`.
inline constexpr std::uint32_t kModeTruncate = 1;
inline constexpr std::uint32_t kModeDifferences = 2;
inline constexpr std::uint32_t kModeTrackModel = 4;

/// What a column has one entry for. There is a residual for each attached cluster but a track's first.
enum class Length : std::uint8_t { track, attached, residual, unattached, row };

/// All that describes a compressed frame, apart from its columns.
struct FrameHeader {
  std::uint64_t nTracks = 0;
  std::uint64_t nAttachedClusters = 0;
  std::uint64_t nUnattachedClusters = 0;
  std::uint64_t nInputClusters = 0;
  std::uint64_t nRejectedClusters = 0;
  std::uint64_t digest = 0;
  float solenoidBz = 0;
  std::int32_t maxTimeBin = 0;
  std::uint32_t nCompressionModes = 0;
  std::uint32_t trackModel = 0;  ///< 0 for none.
  SortOrder sortOrder = SortOrder::none;
  Rejection rejection = Rejection::none;
  float rejectQPtB5 = 0;
  std::uint32_t bitsCharge = 0;
  std::uint32_t bitsWidth = 0;
  /// False where another program made the columns: the five settings above then mean nothing.
  bool settingsKnown = true;
  /// Attached clusters that O2's model drops at a failed step, and those that it moves into their row or the frame.
  /// Only columns that O2 made have any.
  std::uint64_t nLostClusters = 0;
  std::uint64_t nClampedClusters = 0;
  /// Values of qTot and qMax, among the stored clusters, that truncation cut down to its largest.
  std::uint64_t nCappedValues = 0;
  /// So many of the tracks, the last ones, were found by `findTracks`. They are no physics result.
  std::uint64_t nFoundTracks = 0;

  bool operator==(const FrameHeader&) const = default;

  [[nodiscard]] std::uint64_t nStoredClusters() const { return nAttachedClusters + nUnattachedClusters; }
  [[nodiscard]] std::uint64_t nDecodedClusters() const { return nStoredClusters() - nLostClusters; }
  [[nodiscard]] bool hasO2Model() const { return trackModel >= kTrackModelO2 && trackModel <= kTrackModelO2NoClamps; }

  [[nodiscard]] std::uint64_t count(Length length) const {
    switch (length) {
      case Length::track:
        return nTracks;
      case Length::attached:
        return nAttachedClusters;
      case Length::residual:
        return nAttachedClusters - nTracks;
      case Length::unattached:
        return nUnattachedClusters;
      case Length::row:
        break;
    }
    return kSectorRows;
  }
};

/// Throws unless the counts add up and are within the limits, and the modes and the track model are known.
void checkHeader(const FrameHeader& header);

/// The lengths of the columns of a frame of clusters.
struct FrameShape {
  std::uint64_t clusters = 0;
  std::uint64_t tracks = 0;
  std::uint64_t hits = 0;
  bool hasAttachment = false;
};

/// Throws if a frame of this shape is over the format's limits.
void checkLimits(const FrameShape& shape);

/// A cluster of width 0 lies exactly on the centre of its pad or time bin. So an attached one is a witness of whether
/// O2's track model has decoded rightly, and the unattached ones, which need no model, are the control.
struct Witnesses {
  std::uint64_t nWitnesses = 0;
  std::uint64_t nOffCentre = 0;
  std::uint64_t nControlWitnesses = 0;
  std::uint64_t nControlOffCentre = 0;

  bool operator==(const Witnesses&) const = default;

  /// Whether more are off centre than the control explains. If that has none, one is too many.
  [[nodiscard]] bool showInexact() const;
  /// About how many of `attached` clusters are not where the encoder had them. It errs on the low side, since most
  /// witnesses test only one of pad and time.
  [[nodiscard]] std::uint64_t estimateInexact(std::uint64_t attached) const;
};

/// Calls visit(name, count) for each count, with the name that files give it.
template <class Visitor, class AnyWitnesses>
void forEachWitnessCount(const Visitor& visit, AnyWitnesses& witnesses) {
  visit("nWitnesses", witnesses.nWitnesses);
  visit("nOffCentre", witnesses.nOffCentre);
  visit("nControlWitnesses", witnesses.nControlWitnesses);
  visit("nControlOffCentre", witnesses.nControlOffCentre);
}

}  // namespace tpczip
