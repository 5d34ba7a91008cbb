#include "tpczip/internal/filters.hpp"

#include "execution/loops.hpp"
#include "execution/segments.hpp"
#include "filter/compaction.hpp"
#include "filter/selection.hpp"
#include "frame/field_views.hpp"
#include "tpczip/error.hpp"
#include "tpczip/filter.hpp"

namespace tpczip::detail {
namespace {

/// All filters but that for noise bursts. An absent cut is -1, which every value is above.
struct Cuts {
  Selection selection;
  I64 qTot;
  I64 qMax;
  I64 singlePadQMax;
  I64 singleTimeQMax;

  static Cuts of(const Filters& filters) {
    const auto cut = [](const std::optional<U32>& value) { return value ? I64{*value} : -1; };
    return {Selection::of(filters), cut(filters.qTotCut), cut(filters.qMaxCut), cut(filters.singlePadQMaxCut),
            cut(filters.singleTimeQMaxCut)};
  }

  [[nodiscard]] KOKKOS_FUNCTION bool keep(const Fields& cluster, U32 sector) const {
    if (!selection.meets(U64{1} << sector, cluster.time, cluster.time)) return false;
    if (cluster.qTot <= qTot || cluster.qMax <= qMax) return false;
    if ((cluster.flags & kFlagSingle) == 0) return true;
    return (cluster.sigmaPad != 0 || cluster.qMax > singlePadQMax) &&
           (cluster.sigmaTime != 0 || cluster.qMax > singleTimeQMax);
  }
};

/// The number of faint clusters in each sector, stack and time bin.
struct BurstCounts {
  static constexpr U32 kFaintBelow = 12;
  static constexpr U32 kDropsFaintAbove = 40;
  static constexpr U32 kDropsAllAbove = 200;

  UnmanagedView<U32> counts;  ///< Empty if the filter is off.
  U32 bins = 0;

  [[nodiscard]] KOKKOS_FUNCTION U32& cell(U32 sectorRow, U32 time) const {
    const U32 row = sectorRow % kRows;
    const U32 stack = static_cast<U32>(row >= 63) + static_cast<U32>(row >= 97) + static_cast<U32>(row >= 127);
    return counts(std::size_t{sectorRow / kRows * FilterScratch::Late::kStacks + stack} * bins + (time >> kBinShift));
  }

  [[nodiscard]] KOKKOS_FUNCTION bool keep(const Fields& cluster, U32 sectorRow) const {
    if (bins == 0) return true;
    return cell(sectorRow, cluster.time) <= (cluster.qMax < kFaintBelow ? U32{kDropsFaintAbove} : U32{kDropsAllAbove});
  }
};

BurstCounts countFaintClusters(const Context& context, const FieldViews& fields, UnmanagedView<const U16> sectorRows) {
  const U64 bins = (context.valueOf(largestOf(context, fields.time)) >> kBinShift) + 1;
  const BurstCounts bursts{context.scratch<FilterScratch::Late>(U64{0}, bins).faintCounts, static_cast<U32>(bins)};
  context.fill(bursts.counts, 0);
  forEach(
      context, "tpczip::filter::countFaint", lengthOf(sectorRows), KOKKOS_LAMBDA(std::size_t index) {
        if (fields.qMax(index) >= BurstCounts::kFaintBelow) return;
        // Counting stops above the last threshold, so that the threads of a burst do not queue for one address.
        U32* const count = &bursts.cell(sectorRows(index), fields.time(index));
        if (Kokkos::atomic_load(count) <= BurstCounts::kDropsAllAbove) Kokkos::atomic_inc(count);
      });
  return bursts;
}

}  // namespace

void checkSettings(const DecompressionSettings& settings) {
  if (settings.withTracks && settings.filters.cutsOnCharge()) {
    throw Error(ErrorKind::badArgument,
                "withTracks: cannot be combined with a cut on charge, which would drop the tracks' clusters");
  }
  for (const U32 sector : settings.filters.sectors.value_or(std::vector<U32>{})) {
    if (sector >= kSectors)
      throw Error(ErrorKind::badArgument, "sectors: " + std::to_string(sector) + " is not from 0 to 35");
  }
}

void applyFilters(const ExecSpace& exec, const Filters& filters, Workspace& workspace, DeviceFrame& frame,
                  std::vector<U8>* kept, std::vector<U32>* tracks) {
  if (tracks != nullptr) tracks->clear();
  if (!filters.any()) return;
  const bool hasTracks = frame.shape().tracks != 0;
  checkSettings({hasTracks, filters});
  const Context context(exec, workspace);
  const TimedRegion region = context.region("filter");
  const FilterScratch scratch = prepareFilter(context, frame);
  const FieldViews fields = fieldsOf(frame);
  const UnmanagedView<const U16> sectorRows = scratch.sectorRows;
  const UnmanagedView<U8> keep = scratch.marks;
  const BurstCounts bursts = filters.noiseBursts ? countFaintClusters(context, fields, sectorRows) : BurstCounts{};
  const Cuts cuts = Cuts::of(filters);
  forEach(
      context, "tpczip::filter::mark", lengthOf(keep), KOKKOS_LAMBDA(std::size_t index) {
        const Fields cluster = fields.fields(index);
        keep(index) =
            static_cast<U8>(bursts.keep(cluster, sectorRows(index)) && cuts.keep(cluster, sectorRows(index) / kRows));
      });
  if (hasTracks) markWholeTracks(context, scratch, frame);
  if (kept != nullptr) {
    kept->resize(keep.size());
    context.copyToHost(kept->data(), keep);
  }
  compactClusters(context, {keep, sectorRows}, scratch.newPlaces, frame);
  const auto keptTracks = hasTracks ? compactTracks(context, scratch, frame) : UnmanagedView<const U32>();
  if (tracks != nullptr) *tracks = context.vectorOf(keptTracks);
  waitFor(exec, "tpczip::filter");
}

}  // namespace tpczip::detail
