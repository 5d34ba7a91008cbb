#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tpczip {

inline constexpr std::uint32_t kSectors = 36;
inline constexpr std::uint32_t kRows = 152;
inline constexpr std::uint32_t kSectorRows = kSectors * kRows;

inline constexpr std::uint64_t kMaxClusters = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kMaxHits = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kMaxTracks = std::uint64_t{1} << 26;

/// The order of a row's unattached clusters. The numbers are O2's.
enum class SortOrder : std::uint8_t { time = 0, pad = 1, zTimePad = 2, zPadTime = 3, none = 4 };

/// Which clusters are dropped. The numbers are O2's.
enum class Rejection : std::uint8_t {
  none = 0,
  A = 1,  ///< Those of loopers, of tracks below the momentum cut, of secondary legs and at high inclination.
  B = 2,  ///< Also all that no track claims.
};

/// What predicts a track's clusters.
enum class TrackModel : std::uint8_t {
  helix,  ///< tpczip's own, which is faster and gives smaller files.
  o2,     ///< O2's, so that O2 can decode the columns.
};

/// The versions of O2's model. O2's data does not say which one wrote it.
enum class O2Variant : std::uint8_t {
  standard,
  angles2026,  ///< With the sectors' angles of O2 in 2026.
  noClamps,    ///< Leaves a cluster beyond its row or the frame's end where it is.
};

/// The shape of the kernels. Every shape gives the same bytes on every back end.
enum class Kernels : std::uint8_t { automatic, host, team };

/// The defaults are lossless. The bits count only with `truncate`, and the momentum cut only with a rejection.
struct CompressionSettings {
  bool truncate = false;    ///< Keep only `chargeBits` and `widthBits` significant bits, and cap the charges.
  bool differences = true;  ///< Sort the rows and store steps.
  bool trackModel = true;   ///< Store the clusters of tracks as residuals.
  SortOrder sortOrder = SortOrder::time;
  Rejection rejection = Rejection::none;
  float rejectQPtB5 = 20;        ///< The cut on |qPt|, scaled to a field of 5 kG.
  std::uint32_t chargeBits = 4;  ///< 0 to 16; 0 keeps all.
  std::uint32_t widthBits = 3;   ///< 0 to 16; 0 keeps all.
  TrackModel model = TrackModel::helix;
  O2Variant o2Variant = O2Variant::standard;
  bool findTracks = false;  ///< With `trackModel`, link unattached clusters into tracks where that saves bits.
};

/// O2's settings, which drop some clusters and round the charges and widths of the others.
inline constexpr CompressionSettings kLossy{.truncate = true, .rejection = Rejection::A};

/// Cuts on decoded clusters. The defaults keep all.
struct Filters {
  bool noiseBursts = false;
  std::optional<std::vector<std::uint32_t>> sectors;
  std::uint32_t timeFrom = 0;  ///< Keeps time >= this, in time bins.
  std::uint32_t timeCut = 0;   ///< If not 0, keeps time < this, in time bins.
  std::optional<std::uint32_t> qTotCut;
  std::optional<std::uint32_t> qMaxCut;
  std::optional<std::uint32_t> singlePadQMaxCut;
  std::optional<std::uint32_t> singleTimeQMaxCut;

  bool operator==(const Filters&) const = default;
  [[nodiscard]] bool any() const { return *this != Filters{}; }
  /// Whether there is a cut on sectors or on time. Only these let a reader skip parts of a frame.
  [[nodiscard]] bool selects() const { return sectors || timeFrom != 0 || timeCut != 0; }
  [[nodiscard]] bool cutsOnCharge() const {
    return noiseBursts || qTotCut || qMaxCut || singlePadQMaxCut || singleTimeQMaxCut;
  }
};

struct DecompressionSettings {
  /// Also give the stored tracks and their hits. With a selection of sectors or times, it gives each track that has a
  /// cluster there, with all its clusters. An error with any other filter.
  bool withTracks = false;
  Filters filters;
};

}  // namespace tpczip
