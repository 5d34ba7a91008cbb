#include "layout/regroup.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "chunks/column_reader.hpp"
#include "tpczip/internal/cluster_format.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {
namespace {

void checkBelow(const StoredColumn& column, const std::uint8_t* values, std::uint32_t limit) {
  const std::uint8_t* end = values + column.entries;
  const std::uint8_t* culprit = std::find_if(values, end, [&](std::uint8_t value) { return value >= limit; });
  if (culprit == end) return;
  within(column.name + ": entry " + std::to_string(culprit - values),
         [&] { checkWholeNumber(*culprit, 0, limit - 1); });
}

/// Each cluster's sector * kRows + row.
Buffer<std::uint32_t> readSectorRows(const StoredColumn& sector, const StoredColumn& row, IoContext& context) {
  const auto sectors = makeBuffer<std::uint8_t>(sector.entries);
  const auto rows = makeBuffer<std::uint8_t>(row.entries);
  readColumns({{sector, sectors.get()}, {row, rows.get()}}, context);
  checkBelow(sector, sectors.get(), kSectors);
  checkBelow(row, rows.get(), kRows);
  auto sectorRows = makeBuffer<std::uint32_t>(sector.entries);
  for (std::size_t index = 0; index < sector.entries; ++index) sectorRows[index] = sectors[index] * kRows + rows[index];
  return sectorRows;
}

void checkStatedCounts(const std::vector<std::uint32_t>& stated, const std::uint32_t* counted) {
  const auto [culprit, count] = std::mismatch(stated.begin(), stated.end(), counted);
  if (culprit == stated.end()) return;
  const auto index = culprit - stated.begin();
  failFile("clusters/nClusters: disagrees with clusters/sector and clusters/row: it gives sector " +
           std::to_string(index / kRows) + ", row " + std::to_string(index % kRows) + " " + std::to_string(*culprit) +
           " clusters, and they give it " + std::to_string(*count));
}

/// The compression checks these too, but could no longer name the entry as the file has it.
void checkBeforeMoving(const HostFrame& frame) {
  for (std::size_t index = 0; index < frame.time.size(); ++index) {
    if (frame.time(index) < kTimeLimit) continue;
    within("clusters/time: entry " + std::to_string(index), [&] { checkWholeNumber(frame.time(index), 0, kTimeMask); });
  }
  for (std::size_t index = 0; index < frame.attachment.size(); ++index) {
    const std::uint32_t word = frame.attachment(index);
    if (word == 0 || (word & kWordOwner) < frame.qPt.size()) continue;
    failFile("clusters/attachment: entry " + std::to_string(index) + " has the owner " +
             std::to_string(word & kWordOwner) + ", but there are " + std::to_string(frame.qPt.size()) + " tracks");
  }
}

template <class T>
void moveToPlaces(T* values, const std::uint32_t* places, std::size_t count, std::uint8_t* scratch) {
  for (std::size_t index = 0; index < count; ++index) {
    std::memcpy(scratch + places[index] * sizeof(T), values + index, sizeof(T));
  }
  std::memcpy(values, scratch, count * sizeof(T));
}

}  // namespace

Buffer<std::uint32_t> regroup(HostFrame& frame, const StoredColumn& sector, const StoredColumn& row,
                              const std::vector<std::uint32_t>& statedCounts, IoContext& context) {
  const std::size_t clusters = sector.entries;
  Buffer<std::uint32_t> places = readSectorRows(sector, row, context);
  std::uint32_t* counts = frame.nClusters.data();
  std::fill_n(counts, kSectorRows, 0);
  for (std::size_t index = 0; index < clusters; ++index) ++counts[places[index]];
  checkStatedCounts(statedCounts, counts);
  if (std::is_sorted(places.get(), places.get() + clusters)) return nullptr;

  checkBeforeMoving(frame);
  std::vector<std::uint32_t> nextPlace(kSectorRows);
  std::exclusive_scan(counts, counts + kSectorRows, nextPlace.begin(), 0U);
  for (std::size_t index = 0; index < clusters; ++index) places[index] = nextPlace[places[index]]++;

  const auto scratch = makeBuffer<std::uint8_t>(clusters * sizeof(std::uint32_t));
  const auto move = [&](const char*, auto& view) {
    context.poll();
    moveToPlaces(view.data(), places.get(), view.size(), scratch.get());
  };
  forEachClusterField(move, frame);
  move("clusters/attachment", frame.attachment);
  // An index out of range stays as it is, for the checks of the compression to name.
  for (std::uint32_t& cluster : std::span(frame.hitCluster.data(), frame.hitCluster.size())) {
    if (cluster < clusters) cluster = places[cluster];
  }
  return places;
}

}  // namespace tpczip::detail
