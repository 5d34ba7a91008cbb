#include <algorithm>

#include "o2/o2_file.hpp"

namespace tpczip::detail {

O2CompressedBuffer::O2CompressedBuffer(const O2File& file, const Conditions& stated) {
  file.checkHolds(sizeof stored_, "the header of a flat compressed buffer");
  file.descriptor.read(0, &stored_, sizeof stored_);
  checkCounts();
  header_.nUnattachedClusters = header_.nInputClusters = stored_.nUnattachedClusters;
  header_.nCompressionModes = stored_.nCompressionModes;
  header_.settingsKnown = false;
  checkHeader(header_);
  file.checkHolds(stored_.totalDataSize, "its totalDataSize");
  checkColumns();
  // For a frame that it failed to process, O2 sends zeros alone. They say nothing of the field or the frame's length.
  const bool isBlank = stored_.totalDataSize == 0 && stored_.solenoidBz == 0 && stored_.maxTimeBin == 0;
  const Conditions conditions =
      isBlank ? stated : settleConditions(knownConditions(stored_.solenoidBz, stored_.maxTimeBin), stated);
  header_.solenoidBz = conditions.solenoidBz.value_or(0);
  header_.maxTimeBin = conditions.maxTimeBin.value_or(0);
}

void O2CompressedBuffer::checkCounts() const {
  using std::to_string;
  if (stored_.ptrForward != 0) failFile("ptrForward: is not 0: the columns were not in this buffer, or it is damaged");
  if (stored_.nSliceRows > kSectorRows) failFile("nSliceRows: " + to_string(stored_.nSliceRows) + " is over 5472");
  if (std::uint64_t{stored_.nTracks} + stored_.nAttachedClustersReduced != stored_.nAttachedClusters) {
    failFile("nAttachedClusters: is " + to_string(stored_.nAttachedClusters) +
             ", but nTracks and nAttachedClustersReduced add up to " +
             to_string(std::uint64_t{stored_.nTracks} + stored_.nAttachedClustersReduced));
  }
  if (stored_.nAttachedClusters == 0) return;
  failFile("has " + to_string(stored_.nAttachedClusters) +
           " attached clusters, whose residuals only O2's own track model can decode: have O2 decode the frame and "
           "import its flat cluster buffer, or have it compress without the track model (modes 3)");
}

std::uint64_t O2CompressedBuffer::storedEntries(Length length) const {
  return length == Length::row ? stored_.nSliceRows : header_.count(length);
}

void O2CompressedBuffer::checkColumns() const {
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
