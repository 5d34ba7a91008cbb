#include <algorithm>

#include "o2/o2_file.hpp"
#include "tpczip/o2_dump.hpp"

namespace tpczip::detail {
namespace {

static_assert(sizeof(O2Dump::Header) == 48 && sizeof(O2Dump::Track) == 12 && sizeof(O2Dump::Hit) == 8);

/// Calls take(index, record) for `count` records from `offset` on, and gives the offset after them.
template <class Record, class Take>
std::uint64_t readRecords(const O2File& file, std::uint64_t offset, std::uint64_t count, const Take& take) {
  const auto block = makeBuffer<Record>(kO2BlockRecords);
  for (std::uint64_t first = 0; first < count; first += kO2BlockRecords) {
    const std::uint64_t records = std::min<std::uint64_t>(kO2BlockRecords, count - first);
    file.readBytes(offset + first * sizeof(Record), block.get(), records * sizeof(Record));
    for (std::uint64_t index = 0; index < records; ++index) take(first + index, block[index]);
  }
  return offset + count * sizeof(Record);
}

std::uint64_t attachmentBytes(const FrameShape& shape) {
  return shape.hasAttachment ? shape.clusters * sizeof(std::uint32_t) : 0;
}

}  // namespace

O2ClusterBuffer::O2ClusterBuffer(const O2File& file, O2Format format, const Conditions& stated) {
  if (format == O2Format::dump) {
    openDump(file, stated);
  } else {
    openFlat(file, stated);
  }
}

void O2ClusterBuffer::openFlat(const O2File& file, const Conditions& stated) {
  counts_ = file.readRowCounts(0);
  clustersOffset_ = kO2CountBytes;
  shape_.clusters = sumOfRowCounts(counts_);
  const std::uint64_t end = clustersOffset_ + shape_.clusters * sizeof(O2Cluster);
  file.checkHolds(end, "a flat cluster buffer whose counts add up to " + std::to_string(shape_.clusters));
  checkLimits(shape_);
  file.checkEndsAfter(end);
  conditions_ = settleConditions({}, stated);
}

void O2ClusterBuffer::openDump(const O2File& file, const Conditions& stated) {
  O2Dump::Header header = {};
  file.checkHolds(sizeof header, "the header of a dump");
  file.descriptor.read(0, &header, sizeof header);
  if (header.magic != O2Dump::kMagic) failFile("is not a dump: it does not start with TPCZDUMP");
  if (header.version > O2Dump::kVersion) {
    throw Error(ErrorKind::tooNew, "version: " + std::to_string(header.version) + " is too new for this release");
  }
  if (header.version == 0 || header.hasAttachment > 1) failFile("the header of the dump is damaged");
  shape_ = {header.clusters, header.tracks, header.hits, header.hasAttachment != 0 && header.clusters != 0};
  checkLimits(shape_);
  clustersOffset_ = sizeof header + kO2CountBytes;
  const std::uint64_t end = clustersOffset_ + shape_.clusters * sizeof(O2Cluster) + attachmentBytes(shape_) +
                            shape_.tracks * sizeof(O2Dump::Track) + shape_.hits * sizeof(O2Dump::Hit);
  file.checkHolds(end, "a dump with this header");
  if (file.size != end) failFile("has " + std::to_string(file.size - end) + " bytes after the dump's one frame");
  counts_ = file.readRowCounts(sizeof header);
  if (const std::uint64_t sum = sumOfRowCounts(counts_); sum != shape_.clusters) {
    failFile("nClusters: the counts add up to " + std::to_string(sum) + ", but the header says " +
             std::to_string(shape_.clusters));
  }
  conditions_ = settleConditions(knownConditions(header.solenoidBz, header.maxTimeBin), stated);
}

void O2ClusterBuffer::read(const O2File& file, const ExecSpace& exec, HostFrame& frame) const {
  frame.allocate(exec, shape_);
  frame.solenoidBz = info().solenoidBz;
  frame.maxTimeBin = info().maxTimeBin;
  std::ranges::copy(counts_, frame.nClusters.data());
  std::uint64_t offset =
      readRecords<O2Cluster>(file, clustersOffset_, shape_.clusters, [&](std::uint64_t index, O2Cluster cluster) {
        frame.time(index) = cluster.timeAndFlags & ((1U << kO2TimeBits) - 1);
        frame.flags(index) = cluster.timeAndFlags >> kO2TimeBits;
        frame.pad(index) = cluster.pad;
        frame.sigmaTime(index) = cluster.sigmaTime;
        frame.sigmaPad(index) = cluster.sigmaPad;
        frame.qMax(index) = cluster.qMax;
        frame.qTot(index) = cluster.qTot;
      });
  file.readBytes(offset, frame.attachment.data(), attachmentBytes(shape_));
  offset += attachmentBytes(shape_);
  std::uint64_t hitsOfTracks = 0;
  offset = readRecords<O2Dump::Track>(file, offset, shape_.tracks, [&](std::uint64_t index, O2Dump::Track track) {
    frame.qPt(index) = track.qPt;
    frame.ok(index) = track.ok;
    frame.looper(index) = track.looper;
    frame.nHits(index) = track.nHits;
    hitsOfTracks += track.nHits;
  });
  if (hitsOfTracks != shape_.hits) {
    failFile("tracks/nHits: the counts add up to " + std::to_string(hitsOfTracks) + ", but the header says " +
             std::to_string(shape_.hits));
  }
  readRecords<O2Dump::Hit>(file, offset, shape_.hits, [&](std::uint64_t index, O2Dump::Hit hit) {
    frame.hitCluster(index) = hit.cluster;
    frame.hitState(index) = hit.state;
  });
}

}  // namespace tpczip::detail
