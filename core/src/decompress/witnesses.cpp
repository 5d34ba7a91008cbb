#include "tpczip/witnesses.hpp"

#include <cmath>

#include "decompress/tally.hpp"
#include "execution/loops.hpp"
#include "execution/segments.hpp"
#include "frame/field_views.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip {
namespace detail {
namespace {

struct WitnessScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);
};

KOKKOS_FORCEINLINE_FUNCTION void addTo(WitnessTally& tally, const FieldViews& fields, std::size_t index, U32 time,
                                       U32 pad) {
  tally.add(fields.sigmaTime(index), fields.sigmaPad(index), time, pad);
}

KOKKOS_FORCEINLINE_FUNCTION U64 tallyOf(const FieldViews& fields, std::size_t index, U32 time, U32 pad) {
  WitnessTally tally;
  addTo(tally, fields, index, time, pad);
  return tally.packed();
}

Scalar tallyPositions(const Context& context, const FieldViews& fields) {
  constexpr const char* kLabel = "tpczip::countWitnesses::positions";
  const auto count = static_cast<U32>(fields.time.size());
  if (context.kernels() == Kernels::team) {
    return sumOver(
        context, kLabel, count,
        KOKKOS_LAMBDA(std::size_t index) { return tallyOf(fields, index, fields.time(index), fields.pad(index)); });
  }
  Scalar total = context.newScalar();
  forEachPiece(
      context, kLabel, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        WitnessTally tally;
        for (std::size_t index = begin; index < end; ++index)
          addTo(tally, fields, index, fields.time(index), fields.pad(index));
        Kokkos::atomic_add(&total(), tally.packed());
      });
  return total;
}

/// The `host` shape, for clusters whose times and pads are steps.
void tallyStepsByPiece(const Context& context, const FieldViews& steps, const Segments& rows, const Scalar& total) {
  forEachPiece(
      context, "tpczip::countWitnesses::steps", kSectorRows, KOKKOS_LAMBDA(std::size_t firstRow, std::size_t endRow) {
        WitnessTally tally;
        for (std::size_t row = firstRow; row < endRow; ++row) {
          U32 time = 0;
          U32 pad = 0;
          const std::size_t first = rows.starts(row);
          const std::size_t end = first + rows.length(static_cast<U32>(row));
          for (std::size_t index = first; index < end; ++index)
            addTo(tally, steps, index, time += steps.time(index), pad += steps.pad(index));
        }
        Kokkos::atomic_add(&total(), tally.packed());
      });
}

/// A team to a row, for clusters whose times and pads are steps.
struct StepTallying {
  /// One sum carries both positions. The pads of 2^30 clusters stay below this bit.
  static constexpr int kTimeBit = 40;

  FieldViews steps;
  Segments rows;
  Scalar tally;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto row = static_cast<U32>(team.league_rank());
    const U32 first = rows.starts(row);
    U64 own = 0;
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, rows.length(row)), [&](U32 at, U64& sum, bool isFinal) {
      sum += U64{steps.time(first + at)} << kTimeBit | (steps.pad(first + at) & kWithinBin);
      if (isFinal) own += tallyOf(steps, first + at, static_cast<U32>(sum >> kTimeBit), static_cast<U32>(sum));
    });
    if (own != 0) Kokkos::atomic_add(&tally(), own);
  }
};

Scalar tallyUnattached(const Context& context, const DeviceCompressedFrame& compressed) {
  const FieldViews fields = unattachedFieldsOf(compressed);
  if ((compressed.header.nCompressionModes & kModeDifferences) == 0) return tallyPositions(context, fields);
  const Segments rows = segmentsOf(context, compressed.nSliceRowClusters, context.scratch<WitnessScratch>().rowStarts);
  checkLength("timeDiffU", fields.time.size(), rows.total);
  Scalar tally = context.newScalar();
  if (context.kernels() == Kernels::team) {
    forEachTeam(context, "tpczip::countWitnesses::steps", kSectorRows, {128}, StepTallying{fields, rows, tally});
  } else {
    tallyStepsByPiece(context, fields, rows, tally);
  }
  return tally;
}

double shareOf(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace
}  // namespace detail

bool Witnesses::showInexact() const {
  using detail::shareOf;
  if (nControlOffCentre == 0) return nOffCentre != 0;
  // The usual test of two proportions. A job has many frames, and chance must not refuse one of them.
  constexpr double kDeviations = 5;
  const double pooled = shareOf(nOffCentre + nControlOffCentre, nWitnesses + nControlWitnesses);
  const double variance = pooled * (1 - pooled) * (shareOf(1, nWitnesses) + shareOf(1, nControlWitnesses));
  const double excess = shareOf(nOffCentre, nWitnesses) - shareOf(nControlOffCentre, nControlWitnesses);
  return excess > kDeviations * std::sqrt(variance);
}

std::uint64_t Witnesses::estimateInexact(std::uint64_t attached) const {
  if (!showInexact()) return 0;
  const double control = detail::shareOf(nControlOffCentre, nControlWitnesses);
  const double share = (detail::shareOf(nOffCentre, nWitnesses) - control) / (1 - control);
  return static_cast<std::uint64_t>(std::llround(share * static_cast<double>(attached)));
}

bool isInexact(const Witnesses& witnesses, std::uint64_t attached, std::uint64_t lostOrClamped) {
  if (witnesses.showInexact()) return true;
  // Sound data has a few clamps too, at the ends of the rows and of the frame.
  constexpr double kNotableShare = 0.01;
  const double share = detail::shareOf(lostOrClamped, attached);
  if (share <= kNotableShare) return false;
  // The witnesses clear the frame only if they would show it, were that share of the attached clusters off.
  const double control = detail::shareOf(witnesses.nControlOffCentre, witnesses.nControlWitnesses);
  Witnesses ifOff = witnesses;
  ifOff.nOffCentre =
      static_cast<std::uint64_t>((control + (1 - control) * share) * static_cast<double>(witnesses.nWitnesses));
  return !ifOff.showInexact();
}

Witnesses countWitnesses(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DeviceFrame& frame,
                         Workspace& workspace) {
  detail::checkLengths(compressed);
  detail::checkLengths(frame);
  detail::checkLength("clusters/time", frame.time.size(), compressed.header.nDecodedClusters());
  const detail::Context context(exec, workspace);
  const detail::TimedRegion region = context.region("countWitnesses");
  // The frame does not say which of its clusters are attached, but the columns have the others.
  const detail::Scalar ofAll = detail::tallyPositions(context, detail::fieldsOf(frame));
  const std::uint64_t control = context.valueOf(detail::tallyUnattached(context, compressed));
  return detail::witnessesOf(context.valueOf(ofAll) - control, control);
}

}  // namespace tpczip
