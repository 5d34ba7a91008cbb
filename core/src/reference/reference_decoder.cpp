#include "tpczip/internal/reference.hpp"

#include <algorithm>
#include <deque>
#include <iomanip>
#include <sstream>
#include <vector>

#include "reference/followers.hpp"
#include "reference/range_checks.hpp"
#include "reference/rows.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {
namespace reference {
namespace {

constexpr std::uint32_t kOnNoTrack = ~std::uint32_t{0};

struct DecodedCluster {
  Cluster cluster;
  std::uint32_t hit;  ///< Its place in `hits/cluster`, or kOnNoTrack.
};

using DecodedRows = std::vector<std::deque<DecodedCluster>>;

bool hasDifferences(const HostCompressedFrame& in) { return (in.header.nCompressionModes & kModeDifferences) != 0; }

void checkColumnValues(const HostCompressedFrame& in) {
  checkAllBelow("rowA", in.rowA, kRows);
  checkAllBelow("rowDiffA", in.rowDiffA, kRows);
  checkAllBelow("sliceA", in.sliceA, kSectors);
  checkAllBelow("sliceLegDiffA", in.sliceLegDiffA, in.header.hasO2Model() ? 2 * kSectors : kSectors);
  if (!in.header.hasO2Model()) {
    checkAllBelow("qPtA", in.qPtA, 255);
    checkAllBelow("timeA", in.timeA, kFirstBadTime);
    checkAllBelow("timeResA", in.timeResA, kFirstBadTime);
  }
  checkAllBelow("timeDiffU", in.timeDiffU, kFirstBadTime);
  std::uint64_t nAttached = 0;
  for (std::size_t track = 0; track < in.header.nTracks; ++track) {
    if (in.nTrackClusters(track) == 0) failData("nTrackClusters: track " + std::to_string(track) + " has no clusters");
    nAttached += in.nTrackClusters(track);
  }
  checkSum("nTrackClusters", nAttached, in.header.nAttachedClusters);
}

void takeAttachedFields(const HostCompressedFrame& in, std::uint32_t index, Cluster& cluster) {
  cluster.sigmaTime = in.sigmaTimeA(index);
  cluster.sigmaPad = in.sigmaPadA(index);
  cluster.qMax = in.qMaxA(index);
  cluster.qTot = in.qTotA(index);
  cluster.flags = in.flagsA(index);
}

/// A track's clusters, which start at `first` in the attached columns. Only the first has its pad and time.
std::vector<Cluster> placedClusters(const HostCompressedFrame& in, std::uint32_t track, std::uint32_t first) {
  Cluster cluster{};
  cluster.sector = in.sliceA(track);
  cluster.row = in.rowA(track);
  cluster.time = in.timeA(track) % kFirstBadTime;
  cluster.pad = in.padA(track);
  std::vector<Cluster> clusters;
  for (std::uint32_t i = 0; i < in.nTrackClusters(track); ++i) {
    takeAttachedFields(in, first + i, cluster);
    if (i > 0) {
      const std::uint32_t residual = first + i - track - 1;
      if (!hasDifferences(in)) cluster.row = cluster.sector = 0;
      cluster.row = static_cast<std::uint8_t>((cluster.row + in.rowDiffA(residual)) % kRows);
      cluster.sector = static_cast<std::uint8_t>((cluster.sector + in.sliceLegDiffA(residual)) % kSectors);
    }
    clusters.push_back(cluster);
  }
  return clusters;
}

struct DecodedTracks {
  DecodedRows rows = DecodedRows(kSectorRows);
  std::vector<std::uint32_t> lengths;
  std::uint32_t hits = 0;
  std::uint64_t clamped = 0;
};

DecodedTracks decodeAllTracks(const HostCompressedFrame& in) {
  DecodedTracks decoded;
  std::uint32_t first = 0;
  for (std::uint32_t track = 0; track < in.header.nTracks; first += in.nTrackClusters(track++)) {
    std::vector<Cluster> clusters = placedClusters(in, track, first);
    if (in.header.hasO2Model()) {
      decoded.clamped += locateAsO2(in, track, first - track, clusters);
    } else {
      locateOnHelix(in, track, first - track, clusters);
    }
    decoded.hits += decoded.lengths.emplace_back(static_cast<std::uint32_t>(clusters.size()));
    std::uint32_t hit = decoded.hits;
    for (const Cluster& cluster : clusters)
      decoded.rows[cluster.sector * kRows + cluster.row].push_back({cluster, --hit});
  }
  return decoded;
}

void appendUnattached(const HostCompressedFrame& in, std::uint32_t sectorRow, std::uint64_t first,
                      std::vector<DecodedCluster>& row) {
  Cluster cluster{};
  cluster.sector = static_cast<std::uint8_t>(sectorRow / kRows);
  cluster.row = static_cast<std::uint8_t>(sectorRow % kRows);
  for (std::uint64_t i = first; i < first + in.nSliceRowClusters(sectorRow); ++i) {
    if (!hasDifferences(in)) cluster.time = cluster.pad = 0;
    cluster.time = (cluster.time + in.timeDiffU(i)) % kFirstBadTime;
    cluster.pad = static_cast<std::uint16_t>(cluster.pad + in.padDiffU(i));
    cluster.sigmaTime = in.sigmaTimeU(i);
    cluster.sigmaPad = in.sigmaPadU(i);
    cluster.qMax = in.qMaxU(i);
    cluster.qTot = in.qTotU(i);
    cluster.flags = in.flagsU(i);
    row.push_back({cluster, kOnNoTrack});
  }
}

void compareDigests(std::uint64_t computed, std::uint64_t stored) {
  if (computed == stored) return;
  std::ostringstream message;
  message << std::hex << std::setfill('0') << "digest: the decoded clusters give " << std::setw(16) << computed
          << ", but the header has " << std::setw(16) << stored << "; the frame is damaged";
  failData(message.str());
}

void writeTrackList(const HostCompressedFrame& in, const std::vector<std::uint32_t>& lengths, const HostFrame& frame) {
  for (std::size_t track = 0; track < frame.qPt.size(); ++track) {
    frame.qPt(track) = static_cast<float>((in.qPtA(track) - 127) * 20.0 / 127);
    frame.ok(track) = 1;
    frame.looper(track) = 0;
    frame.nHits(track) = lengths[track];
  }
  std::fill_n(frame.hitState.data(), frame.hitState.size(), 0);
}

}  // namespace
}  // namespace reference

void referenceDecompress(const HostCompressedFrame& compressed, bool withTracks, HostFrame& frame) {
  const FrameHeader& header = compressed.header;
  checkLengths(compressed);
  reference::checkColumnValues(compressed);
  const auto starts =
      reference::rowStarts("nSliceRowClusters", compressed.nSliceRowClusters, header.nUnattachedClusters);
  const reference::DecodedTracks tracks = reference::decodeAllTracks(compressed);
  const reference::DecodedRows& attached = tracks.rows;

  frame.allocate(ExecSpace(), {.clusters = header.nUnattachedClusters + tracks.hits,
                               .tracks = withTracks ? header.nTracks : 0,
                               .hits = withTracks ? tracks.hits : 0});
  frame.solenoidBz = header.solenoidBz;
  frame.maxTimeBin = header.maxTimeBin;
  reference::writeTrackList(compressed, tracks.lengths, frame);

  std::uint64_t digest = 0;
  std::uint32_t index = 0;
  std::vector<reference::DecodedCluster> row;
  for (std::uint32_t sectorRow = 0; sectorRow < kSectorRows; ++sectorRow) {
    row.assign(attached[sectorRow].begin(), attached[sectorRow].end());
    reference::appendUnattached(compressed, sectorRow, starts[sectorRow], row);
    std::ranges::stable_sort(row, reference::comesBefore, &reference::DecodedCluster::cluster);
    frame.nClusters(sectorRow) = static_cast<std::uint32_t>(row.size());
    for (const auto& [cluster, hit] : row) {
      digest += reference::hashOf(cluster);
      if (withTracks && hit != reference::kOnNoTrack) frame.hitCluster(hit) = index;
      reference::putCluster(cluster, frame, index++);
    }
  }
  reference::compareDigests(digest, header.digest);
  reference::checkSum("the clusters that nLostClusters counts", header.nAttachedClusters - tracks.hits,
                      header.nLostClusters);
  reference::checkSum("the clusters that nClampedClusters counts", tracks.clamped, header.nClampedClusters);
}

}  // namespace tpczip::detail
