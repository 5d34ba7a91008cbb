#include "ctf/archive_plan.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "ctf/splices.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Coding saves about an eighth of a frame's bytes in the file.
constexpr std::uint64_t kBytesForOneSaved = 8;
/// A frame's tables, recipe, triggers and HDF5 objects take up to 8 kB, which a smaller frame does not save.
constexpr std::uint64_t kSmallestPayingFrame = kBytesForOneSaved * 8'000;
/// So few cost little, and with them the archive has a group for each frame, which any HDF5 reader can use.
constexpr std::ptrdiff_t kMostSmallFramesWithGroups = 8;

struct PlannedPayload {
  PayloadPlace place;
  std::uint64_t storedBytes;  ///< What it takes in the file.
  Splices splices{};

  [[nodiscard]] std::uint64_t cutBytes() const { return place.offset ? place.bytes : splices.bytes(); }
};

using PlannedEntry = std::vector<PlannedPayload>;

bool isSmallFrame(const PlannedEntry& entry) {
  std::uint64_t bytes = 0;
  for (const PlannedPayload& payload : entry) bytes += payload.storedBytes;
  return bytes < kSmallestPayingFrame;
}

class ArchivePlanner {
 public:
  explicit ArchivePlanner(CtfFile& file) : file_(file), entries_(file.entries()), stays_(file.entries()) {
    for (std::uint64_t index = 0; index < entries_.size(); ++index) {
      for (const PayloadPlace& place : file.placesOf(index)) entries_[index].push_back({place, place.bytes});
    }
  }

  void leaveSmallFramesIfMany() {
    if (std::ranges::count_if(entries_, isSmallFrame) <= kMostSmallFramesWithGroups) return;
    for (std::uint64_t index = 0; index < entries_.size(); ++index) {
      if (isSmallFrame(entries_[index])) leave(index);
    }
  }

  /// Record by record, so that each is unpacked once.
  void findSplices() {
    std::map<std::uint64_t, std::vector<PlannedPayload*>> byRecord;
    for (PlannedEntry& entry : entries_) {
      for (PlannedPayload& payload : entry) {
        if (payload.place.packed && !isInWholeRecord(payload))
          byRecord[payload.place.packed->record].push_back(&payload);
      }
    }
    for (const auto& [offset, payloads] : byRecord) {
      const SplicedRecord record(file_.root(), offset);
      for (PlannedPayload* payload : payloads) {
        const PayloadPlace& place = payload->place;
        payload->storedBytes = record.storedBytesOf(place.bytes);
        payload->splices = record.splicesOf(place.block, place.packed->start, place.bytes);
      }
    }
  }

  /// A frame that stays keeps its compressed records whole, and so can make those that share them stay too.
  void leaveFramesThatDoNotPay() {
    for (bool goesOn = true; std::exchange(goesOn, false);) {
      for (std::uint64_t index = 0; index < entries_.size(); ++index) {
        const PlannedEntry& entry = entries_[index];
        if (stays_[index] || !(wouldBeStoredTwice(entry) || (anyStays_ && isSmallFrame(entry)))) continue;
        leave(index);
        goesOn = true;
      }
    }
  }

  [[nodiscard]] ArchivePlan plan() const {
    ArchivePlan plan{stays_, {}, {}};
    for (std::uint64_t index = 0; index < entries_.size(); ++index) {
      if (stays_[index]) continue;
      Splices splices;
      for (const PlannedPayload& payload : entries_[index]) {
        if (payload.place.offset) plan.cuts.push_back({*payload.place.offset, payload.place.bytes});
        if (!isInWholeRecord(payload)) splices.add(payload.splices);
      }
      for (const Splice& splice : splices.list) plan.cuts.push_back({splice.offset, splice.bytes});
      if (!splices.list.empty()) plan.splices.emplace(index, splices.words());
    }
    std::ranges::sort(plan.cuts, {}, &Cut::offset);
    const auto overlap =
        std::ranges::adjacent_find(plan.cuts, [](Cut a, Cut b) { return a.offset + a.bytes > b.offset; });
    if (overlap != plan.cuts.end())
      failFile("is damaged: two payloads overlap at byte " + std::to_string(overlap[1].offset));
    return plan;
  }

 private:
  void leave(std::uint64_t index) {
    stays_[index] = anyStays_ = true;
    for (const PlannedPayload& payload : entries_[index]) {
      if (payload.place.packed) wholeRecords_.insert(payload.place.packed->record);
    }
  }

  [[nodiscard]] bool isInWholeRecord(const PlannedPayload& payload) const {
    return payload.place.packed && wholeRecords_.contains(payload.place.packed->record);
  }

  /// Whether more of it would be left in the rest than coding saves.
  [[nodiscard]] bool wouldBeStoredTwice(const PlannedEntry& entry) const {
    std::uint64_t stored = 0;
    std::uint64_t cut = 0;
    for (const PlannedPayload& payload : entry) {
      stored += payload.storedBytes;
      if (!isInWholeRecord(payload)) cut += payload.cutBytes();
    }
    return cut + stored / kBytesForOneSaved < stored;
  }

  CtfFile& file_;
  std::vector<PlannedEntry> entries_;
  std::vector<bool> stays_;
  bool anyStays_ = false;
  std::set<std::uint64_t> wholeRecords_;
};

/// Only in a damaged file, whose records overlap, can they need bytes that are cut out.
void proveStayingFrames(const CtfFile& file, const ArchivePlan& plan) {
  if (plan.cuts.empty() || std::ranges::count(plan.stays, true) == 0) return;
  CtfFile rest(file.path(), RootFile(file.root().size(), [&](std::uint64_t offset, void* bytes, std::uint64_t count) {
                 std::ignore = cutsBefore(plan.cuts, offset, count);
                 file.root().read(offset, bytes, count);
               }));
  for (std::uint64_t index = 0; index < plan.stays.size(); ++index) {
    if (plan.stays[index]) rest.payloads(rest.describe(index));
  }
}

}  // namespace

ArchivePlan planArchive(CtfFile& file, bool framesMayStay) {
  ArchivePlanner planner(file);
  ArchivePlan plan = within(file.path(), [&] {
    if (framesMayStay) planner.leaveSmallFramesIfMany();
    planner.findSplices();
    if (framesMayStay) planner.leaveFramesThatDoNotPay();
    return planner.plan();
  });
  proveStayingFrames(file, plan);
  return plan;
}

std::size_t cutsBefore(const std::vector<Cut>& cuts, std::uint64_t offset, std::uint64_t count) {
  const auto next = std::ranges::partition_point(cuts, [&](Cut cut) { return cut.offset + cut.bytes <= offset; });
  if (count != 0 && next != cuts.end() && next->offset < offset + count)
    failFile("is damaged: a payload overlaps another record at byte " + std::to_string(std::max(offset, next->offset)));
  return static_cast<std::size_t>(next - cuts.begin());
}

}  // namespace tpczip::detail::ctf
