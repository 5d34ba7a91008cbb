#include "filter/filters.hpp"

#include "frame/pointers.hpp"
#include "support/loops.hpp"
#include "tpczip/error.hpp"
#include "tpczip/filter.hpp"

namespace tpczip::detail {
namespace {

constexpr U32 kBinShift = 6;

/// All filters but that for noise bursts. An absent cut is -1, which every value is above.
struct Cuts {
  U64 sectors;
  U32 timeFrom;
  U32 timeBelow;
  I64 qTot;
  I64 qMax;
  I64 singlePadQMax;
  I64 singleTimeQMax;

  static Cuts of(const Filters& filters) {
    U64 sectors = filters.sectors ? 0 : ~U64{0};
    for (const U32 sector : filters.sectors.value_or(std::vector<U32>{})) sectors |= U64{1} << sector;
    const auto cut = [](const std::optional<U32>& value) { return value ? I64{*value} : -1; };
    return {sectors,
            filters.timeFrom,
            filters.timeCut != 0 ? filters.timeCut : kNoIndex,
            cut(filters.qTotCut),
            cut(filters.qMaxCut),
            cut(filters.singlePadQMaxCut),
            cut(filters.singleTimeQMaxCut)};
  }

  [[nodiscard]] KOKKOS_FUNCTION bool keep(const Fields& cluster, U32 sector) const {
    const U32 bin = cluster.time >> kBinShift;
    if ((sectors >> sector & 1) == 0 || bin < timeFrom || bin >= timeBelow) return false;
    if (cluster.qTot <= qTot || cluster.qMax <= qMax) return false;
    if ((cluster.flags & kFlagSingle) == 0) return true;
    return (cluster.sigmaPad != 0 || cluster.qMax > singlePadQMax) &&
           (cluster.sigmaTime != 0 || cluster.qMax > singleTimeQMax);
  }
};

/// The number of faint clusters in each sector, stack and time bin.
struct BurstCounts {
  static constexpr U32 kStacks = 4;
  static constexpr U32 kFaintBelow = 12;
  static constexpr U32 kDropsFaintAbove = 40;
  static constexpr U32 kDropsAllAbove = 200;

  U32* counts = nullptr;  ///< Null if the filter is off.
  U32 bins = 0;

  [[nodiscard]] KOKKOS_FUNCTION U32* cell(U32 sectorRow, U32 time) const {
    const U32 row = sectorRow % kRows;
    const U32 stack = static_cast<U32>(row >= 63) + static_cast<U32>(row >= 97) + static_cast<U32>(row >= 127);
    return counts + std::size_t{sectorRow / kRows * kStacks + stack} * bins + (time >> kBinShift);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool keep(const Fields& cluster, U32 sectorRow) const {
    if (counts == nullptr) return true;
    return *cell(sectorRow, cluster.time) <= (cluster.qMax < kFaintBelow ? U32{kDropsFaintAbove} : U32{kDropsAllAbove});
  }
};

BurstCounts countFaintClusters(const Launcher& launcher, const FieldPointers& fields, const U16* sectorRows,
                               U32 count) {
  U32 latest = 0;
  Kokkos::parallel_reduce(
      "tpczip::filter::latest", RangePolicy(launcher.exec(), 0, count),
      KOKKOS_LAMBDA(U32 index, U32 & most) { most = greater(most, fields.time[index]); }, Kokkos::Max<U32>(latest));
  const U32 bins = (latest >> kBinShift) + 1;
  const BurstCounts bursts{
      launcher.zeroedScratch<U32>(kLargeScratch, std::size_t{kSectors} * BurstCounts::kStacks * bins), bins};
  forEach(
      launcher, "tpczip::filter::countFaint", count, KOKKOS_LAMBDA(std::size_t index) {
        if (fields.qMax[index] < BurstCounts::kFaintBelow)
          Kokkos::atomic_inc(bursts.cell(sectorRows[index], fields.time[index]));
      });
  return bursts;
}

}  // namespace

void checkSettings(const DecompressionSettings& settings) {
  if (settings.withTracks && settings.filters.any()) {
    throw Error(ErrorKind::badArgument,
                "withTracks: cannot be combined with a filter, which would drop the tracks' clusters");
  }
  for (const U32 sector : settings.filters.sectors.value_or(std::vector<U32>{})) {
    if (sector >= kSectors)
      throw Error(ErrorKind::badArgument, "sectors: " + std::to_string(sector) + " is not from 0 to 35");
  }
}

void applyFilters(const ExecSpace& exec, const Filters& filters, Workspace& workspace, DeviceFrame& frame) {
  if (!filters.any()) return;
  checkSettings({false, filters});
  const Launcher launcher(exec, workspace);
  const Stage stage = launcher.stage("filter");
  const ClusterMarks marks = prepareMarks(exec, frame, workspace);
  const auto count = static_cast<U32>(marks.keep.size());
  const FieldPointers fields = fieldsOf(frame);
  const U16* const sectorRows = marks.sectorRow.data();
  U8* const keep = marks.keep.data();
  const BurstCounts bursts =
      filters.noiseBursts ? countFaintClusters(launcher, fields, sectorRows, count) : BurstCounts{};
  const Cuts cuts = Cuts::of(filters);
  forEach(
      launcher, "tpczip::filter::mark", count, KOKKOS_LAMBDA(std::size_t index) {
        const Fields cluster = fields.fields(index);
        keep[index] =
            static_cast<U8>(bursts.keep(cluster, sectorRows[index]) && cuts.keep(cluster, sectorRows[index] / kRows));
      });
  keepMarked(exec, marks, workspace, frame);
}

}  // namespace tpczip::detail
