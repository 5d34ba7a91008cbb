#include "stage_bytes.hpp"

#include "coders/method2/fitting.hpp"
#include "coders/method2/tables.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::perf {
namespace {

namespace method2 = detail::ans::method2;

// The bytes of one of each.
constexpr double kCluster = 12;
constexpr double kRecord = 16;
constexpr double kPosition = 6;
constexpr double kIndex = 4;  ///< Also a status, a rank or an attachment word.
constexpr double kHit = 5;
constexpr double kTrack = 10;
constexpr double kPlace = 2;  ///< Also a step in row and sector.

struct FrameCounts {
  double clusters, tracks, hits, attached, unattached, columns, coded;

  explicit FrameCounts(const Pipeline& pipeline)
      : clusters(static_cast<double>(pipeline.clusters.time.size())),
        tracks(static_cast<double>(pipeline.clusters.qPt.size())),
        hits(static_cast<double>(pipeline.clusters.hitCluster.size())),
        attached(static_cast<double>(pipeline.columns.header.nAttachedClusters)),
        unattached(static_cast<double>(pipeline.columns.header.nUnattachedClusters)),
        columns(static_cast<double>(detail::columnBytes(pipeline.columns.header))),
        coded(static_cast<double>(pipeline.coded.view.size())) {}

  [[nodiscard]] double stored() const { return attached + unattached; }
  [[nodiscard]] double trackModel() const { return (kRecord + kCluster + kPlace) * attached; }
};

}  // namespace

Counters bytesToAns(const Pipeline& pipeline) {
  const FrameCounts n(pipeline);
  constexpr double kObservations = 2.0 * method2::Observations::kRows * method2::Observations::kColumns;
  constexpr double kMostCounted = 2.0 * 96 * 128 * method2::kLanes;
  return {{"checkInput", kIndex * (n.clusters + n.hits)},
          {"countCapped", 4 * n.clusters},
          {"reject", 2 * kIndex * n.clusters},
          {"orderTracks", (kTrack + kHit + 4 * kIndex) * n.tracks},
          {"attach", (kHit + kIndex) * n.hits + kIndex * n.attached},
          {"countRows", kIndex * n.clusters},
          {"encodeRows", (kIndex + kCluster) * n.clusters + kRecord * n.attached + kCluster * n.unattached},
          {"compactRows", kIndex * (n.clusters + n.unattached) + kCluster * n.stored() + kRecord * n.attached},
          {"sortRows", (2 * kIndex + kPosition) * n.unattached},
          {"storeRows", 2 * (kIndex + kCluster) * n.unattached},
          {"encodeTracks", n.trackModel()},
          {"checkColumns", 4 * n.stored()},
          {"ansLaneStarts", kPosition * n.unattached},
          {"ansFit", 2 * kObservations},
          {"ansCount", kCluster * std::min(n.stored(), kMostCounted)},
          {"ansTables", (4.0 + sizeof(method2::SymbolCode)) * method2::kTableEntries},
          {"ansEncode", n.columns + n.coded},
          {"ansPack", 2 * n.coded}};
}

Counters bytesFromAns(const Pipeline& pipeline) {
  const FrameCounts n(pipeline);
  return {{"ansChecksum", n.coded},
          {"ansTables", 4.0 * method2::kSlots},
          {"ansDecode", n.coded + n.columns},
          {"checkColumns", 4 * n.stored() + n.attached},
          {"placeAttached", (2 * kPlace + kIndex) * n.attached},
          {"decodeTracks", n.trackModel()},
          {"decodeRows", kRecord * n.attached + kCluster * (n.unattached + n.stored())},
          {"undoDifferences", (kCluster + kRecord) * n.unattached},
          {"sortRows", (kPosition + kIndex) * n.stored()},
          {"storeRows", (kIndex + kRecord + kCluster) * n.stored()}};
}

}  // namespace tpczip::perf
