#include <algorithm>
#include <cmath>
#include <numeric>

#include "hdf5/losses.hpp"
#include "layout/regroup.hpp"
#include "layout/stored_frame.hpp"
#include "system/workers.hpp"
#include "tpczip/internal/decoded_order.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::detail {
namespace {

constexpr std::string_view kRowCounts = "clusters/nClusters";

/// The value of each entry of an optional column that the file lacks.
std::optional<std::uint8_t> defaultValueOf(std::string_view path) {
  if (path == "tracks/ok") return 1;
  if (path == "tracks/looper" || path == "hits/state" || path == "clusters/attachment") return 0;
  return std::nullopt;
}

/// The column whose length all others of its group must have.
std::string leadingColumnOf(std::string_view path) {
  if (path.starts_with("clusters/")) return "clusters/time";
  return path.starts_with("tracks/") ? "tracks/qPt" : "hits/cluster";
}

void checkShapeOfRowCounts(const StoredColumn& counts) {
  const Extents extents = counts.squeezedExtents();
  if (extents == Extents{kSectors, kRows} || extents == Extents{kSectorRows}) return;
  failFile(counts.name + ": has the shape " + counts.shapeText() +
           (extents == Extents{kRows, kSectors} ? ", so it is transposed" : "") +
           ": expected 36 x 152 (sector, row) or 5472 flat");
}

}  // namespace

StoredClusterFrame::StoredClusterFrame(Group group) : StoredFrame(std::move(group)) {
  info_.solenoidBz = attributes_.real("solenoidBz");
  if (!std::isfinite(info_.solenoidBz)) failFile("solenoidBz: is not a finite number");
  info_.maxTimeBin = attributes_.whole<std::int32_t>("maxTimeBin");
  openParts();
  openColumns();
  openPlacement();
  own_ = OwnColumns(part("clusters"), info_.shape.clusters);
}

void StoredClusterFrame::openParts() {
  for (const char* name : {"clusters", "tracks", "hits"}) {
    if (std::optional<Group> part = group_.findGroup(name)) parts_.emplace(name, std::move(*part));
  }
  if (!parts_.contains("clusters")) failFile("clusters: the group is missing");
  const auto isBare = [&](const char* name) { return !parts_.contains(name) || part(name).members.all().empty(); };
  if (isBare("tracks") && isBare("hits")) {
    parts_.erase("tracks");
    parts_.erase("hits");
  } else if (parts_.size() != 3) {
    failFile(std::string(parts_.contains("hits") ? "tracks" : "hits") +
             ": the group is missing; a frame has both tracks and hits, or neither");
  }
}

void StoredClusterFrame::openColumns() {
  const bool hasTracks = parts_.contains("tracks");
  forEachFrameColumn(FrameShape{}, [&](const std::string& path, std::uint64_t) {
    if (path == kRowCounts || (!hasTracks && !path.starts_with("clusters/"))) return;
    const StoredColumn* column = open(part(path), path, !defaultValueOf(path));
    if (column == nullptr) return;
    const std::string leader = leadingColumnOf(path);
    if (path != leader) return checkEntries(*column, find(leader)->entries, leader);
    if (path.starts_with("clusters/")) info_.shape.clusters = column->entries;
    if (path.starts_with("tracks/")) info_.shape.tracks = column->entries;
    if (path.starts_with("hits/")) info_.shape.hits = column->entries;
    within(path, [&] {
      column->checkIsVector();
      checkLimits(info_.shape);
    });
  });
  info_.shape.hasAttachment = find("clusters/attachment") != nullptr && info_.shape.clusters != 0;
  const StoredColumn* found = hasTracks ? open(part("tracks"), kFoundMarks, false) : nullptr;
  if (found != nullptr) checkEntries(*found, info_.shape.tracks, "tracks/qPt");
}

void StoredClusterFrame::openPlacement() {
  Group& clusters = part("clusters");
  const StoredColumn* counts = open(clusters, std::string(kRowCounts), false);
  if (counts != nullptr) checkShapeOfRowCounts(*counts);
  const StoredColumn* sector = open(clusters, "clusters/sector", false);
  const StoredColumn* row = open(clusters, "clusters/row", sector != nullptr);
  if (sector == nullptr && row != nullptr) failFile("clusters/sector: the dataset is missing");
  if (sector == nullptr) {
    if (counts != nullptr) return;
    failFile("clusters/nClusters: the dataset is missing, and so are clusters/sector and clusters/row");
  }
  for (const StoredColumn* column : {sector, row}) checkEntries(*column, info_.shape.clusters, "clusters/time");
}

ClusterFrameInfo StoredClusterFrame::info(unsigned threads) const {
  ClusterFrameInfo info = info_;
  info.scratchBytes = scratchBytes(threads);
  if (find("clusters/sector") != nullptr) info.scratchBytes += kRegroupBytesPerCluster * info.shape.clusters;
  // `orderAfter` holds the frame, the order and its inverse.
  if (!own_.empty()) info.scratchBytes += frameBytes(info.shape) + 2 * sizeof(std::uint32_t) * info.shape.clusters;
  return info;
}

void StoredClusterFrame::noteLosses(const std::string& place, IoContext& context) {
  within("extra", [&] { group_.members.find("extra"); });
  noteLostMembers(group_, "", place, context);
  noteLostComment(group_.handle, "the frame", place, context);
  for (const auto& [name, part] : parts_) {
    noteLostMembers(part, name + "/", place, context);
    noteLostAttributes(part.handle, name, place, context);
  }
  for (const std::string& path : own_.misfits) noteLostMember(path, place, context);
  for (const auto& column : columns_) noteLostAttributes(column->dataset, column->name, place, context);
}

// Before the frame is allocated, so that a small file whose columns only claim to be long is refused at once.
std::vector<std::uint32_t> StoredClusterFrame::readRowCounts(IoContext& context) const {
  const StoredColumn* column = find(kRowCounts);
  if (column == nullptr) return {};
  std::vector<std::uint32_t> counts(kSectorRows);
  readColumns({{*column, counts.data()}}, context);
  const std::uint64_t sum = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  if (sum == info_.shape.clusters) return counts;
  failFile("clusters/nClusters: the counts add up to " + std::to_string(sum) + ", but clusters/time has " +
           std::to_string(info_.shape.clusters) + " entries");
}

// They are no tracker's verdict, so they must neither reject clusters nor be stored as a tracker's.
void StoredClusterFrame::disableFoundTracks(HostFrame& frame, IoContext& context) const {
  const StoredColumn* column = find(kFoundMarks);
  if (column == nullptr) return;
  std::vector<std::uint8_t> found(info_.shape.tracks);
  readColumns({{*column, found.data()}}, context);
  for (std::size_t track = 0; track < found.size(); ++track) {
    if (found[track] != 0) frame.ok(track) = 0;
  }
}

void StoredClusterFrame::read(const ExecSpace& exec, HostFrame& frame, IoContext& context, Unpacking* later) const {
  readAndGroup(exec, frame, context, later);
}

StoredClusterFrame::Order StoredClusterFrame::orderAfter(const FrameHeader& header, IoContext& context) const {
  const std::size_t clusters = info_.shape.clusters;
  HostFrame frame;
  const Buffer<std::uint32_t> places = readAndGroup(ExecSpace(), frame, context, nullptr);
  DecodedOrder order = decodedOrder(frame, settingsOf(header), [&](std::size_t rows, const auto& work) {
    runJobs(rows, context.threads(), [&](std::size_t row, unsigned) { work(row); });
  });
  std::vector<std::uint32_t>& indices = order.inputIndex;
  if (places) {
    std::vector<std::uint32_t> indexInFile(clusters);
    for (std::uint32_t index = 0; index < clusters; ++index) indexInFile[places[index]] = index;
    for (std::uint32_t& index : indices) index = indexInFile[index];
  }
  if (indices.size() == clusters && std::ranges::is_sorted(indices)) return {std::nullopt, order.digest};
  return {std::move(indices), order.digest};
}

Buffer<std::uint32_t> StoredClusterFrame::readAndGroup(const ExecSpace& exec, HostFrame& frame, IoContext& context,
                                                       Unpacking* later) const {
  const std::vector<std::uint32_t> counts = readRowCounts(context);
  frame.allocate(exec, info_.shape);
  frame.solenoidBz = info_.solenoidBz;
  frame.maxTimeBin = info_.maxTimeBin;
  std::ranges::copy(counts, frame.nClusters.data());
  std::vector<ColumnRead> reads;
  forEachFrameColumn(
      info_.shape,
      [&](std::string_view path, std::uint64_t length, auto& view) {
        if (path == kRowCounts) return;
        if (const StoredColumn* column = find(path)) {
          reads.emplace_back(*column, view.data());
        } else {
          std::fill_n(view.data(), length, defaultValueOf(path).value_or(0));
        }
      },
      frame);
  const StoredColumn* sector = find("clusters/sector");
  const bool needsValuesNow = sector != nullptr || find(kFoundMarks) != nullptr;
  readColumns(reads, context, Unwritten::fillValue, needsValuesNow ? nullptr : later);
  disableFoundTracks(frame, context);
  return sector != nullptr ? regroup(frame, *sector, *find("clusters/row"), counts, context) : nullptr;
}

}  // namespace tpczip::detail
