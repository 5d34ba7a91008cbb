#include <algorithm>

#include "o2/o2_file.hpp"

namespace tpczip::detail {

O2Counters countersOf(const FrameHeader& header, std::uint32_t rows) {
  return {.nTracks = static_cast<std::uint32_t>(header.nTracks),
          .nAttachedClusters = static_cast<std::uint32_t>(header.nAttachedClusters),
          .nUnattachedClusters = static_cast<std::uint32_t>(header.nUnattachedClusters),
          .nAttachedClustersReduced = static_cast<std::uint32_t>(header.count(Length::residual)),
          .nSliceRows = rows,
          .nCompressionModes = static_cast<std::uint8_t>(header.nCompressionModes),
          .padding = {},
          .solenoidBz = header.solenoidBz,
          .maxTimeBin = header.maxTimeBin};
}

FrameHeader headerOf(const O2Counters& counters) {
  using std::to_string;
  if (counters.nSliceRows > kSectorRows) failFile("nSliceRows: " + to_string(counters.nSliceRows) + " is over 5472");
  const std::uint64_t attached = std::uint64_t{counters.nTracks} + counters.nAttachedClustersReduced;
  if (attached != counters.nAttachedClusters) {
    failFile("nAttachedClusters: is " + to_string(counters.nAttachedClusters) +
             ", but nTracks and nAttachedClustersReduced add up to " + to_string(attached));
  }
  const FrameHeader header{.nTracks = counters.nTracks,
                           .nAttachedClusters = attached,
                           .nUnattachedClusters = counters.nUnattachedClusters,
                           .nInputClusters = attached + counters.nUnattachedClusters,
                           .solenoidBz = counters.solenoidBz,
                           .maxTimeBin = counters.maxTimeBin,
                           .nCompressionModes = counters.nCompressionModes,
                           .trackModel = (counters.nCompressionModes & kModeTrackModel) != 0 ? kTrackModelO2 : 0,
                           .settingsKnown = false};
  checkHeader(header);
  return header;
}

void settleConditions(FrameHeader& header, bool isBlank, const Conditions& stated, std::optional<std::uint64_t> run) {
  const Conditions conditions =
      isBlank ? stated : settleConditions(knownConditions(header.solenoidBz, header.maxTimeBin), stated, run);
  header.solenoidBz = conditions.solenoidBz.value_or(0);
  header.maxTimeBin = conditions.maxTimeBin.value_or(0);
}

O2CompressedBuffer::O2CompressedBuffer(const O2File& file, const Conditions& stated) {
  file.checkHolds(sizeof stored_, "the header of a flat compressed buffer");
  file.descriptor.read(0, &stored_, sizeof stored_);
  if (stored_.ptrForward != 0) failFile("ptrForward: is not 0: the columns were not in this buffer, or it is damaged");
  header_ = headerOf(stored_);
  file.checkHolds(stored_.totalDataSize, "its totalDataSize");
  checkColumns(file);
  file.checkEndsAfter(std::max<std::uint64_t>(stored_.totalDataSize, sizeof stored_));
  settleConditions(header_, stored_.totalDataSize == 0 && stored_.solenoidBz == 0 && stored_.maxTimeBin == 0, stated);
}

std::uint64_t O2CompressedBuffer::storedEntries(Length length) const {
  return length == Length::row ? stored_.nSliceRows : header_.count(length);
}

void O2CompressedBuffer::checkColumns(const O2File& file) const {
  struct Extent {
    std::string name;
    std::uint64_t start;
    std::uint64_t end;
  };
  std::vector<Extent> extents;
  const HostCompressedFrame types;
  const std::uint64_t* offset = stored_.offsets.data();
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        const std::uint64_t start = *offset++;
        const std::uint64_t bytes = storedEntries(column.length) * sizeof(*view.data());
        if (bytes == 0) return;  // O2 leaves garbage in the offset of an empty column.
        const std::string name(column.name);
        if (start < sizeof stored_ || start > stored_.totalDataSize || bytes > stored_.totalDataSize - start) {
          failFile(name + ": its " + std::to_string(bytes) + " bytes at the offset " + std::to_string(start) +
                   " do not lie between the header and totalDataSize, " + std::to_string(stored_.totalDataSize));
        }
        for (const Extent& other : extents) {
          if (start < other.end && other.start < start + bytes) failFile(name + ": overlaps " + other.name);
        }
        extents.push_back({name, start, start + bytes});
      },
      types);
  extents.push_back({"totalDataSize", stored_.totalDataSize, stored_.totalDataSize});
  std::ranges::sort(extents, {}, &Extent::start);
  std::uint64_t end = sizeof stored_;
  for (const Extent& next : extents) {
    // O2 leaves the bytes that align a column as it found them.
    if (next.start >= end + kO2ColumnAlignment && !file.descriptor.holdsOnlyZeros(end, next.start))
      failFile(next.name + ": the " + std::to_string(next.start - end) + " bytes before it belong to no column");
    end = std::max(end, next.end);
  }
}

void O2CompressedBuffer::read(const O2File& file, const ExecSpace& exec, HostCompressedFrame& compressed) const {
  compressed.allocate(exec, header_);
  std::fill_n(compressed.nSliceRowClusters.data(), kSectorRows, 0);
  const std::uint64_t* offset = stored_.offsets.data();
  forEachColumn(
      [&](ColumnInfo column, auto& view) {
        file.readBytes(*offset++, view.data(), storedEntries(column.length) * sizeof(*view.data()));
      },
      compressed);
}

}  // namespace tpczip::detail
