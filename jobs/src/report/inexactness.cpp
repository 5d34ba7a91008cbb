#include "report/inexactness.hpp"

#include <algorithm>
#include <cmath>

#include "report/text.hpp"
#include "tpczip/witnesses.hpp"

namespace tpczip::jobs {
namespace {

double controlShareOf(const Witnesses& witnesses) {
  return ratioOf(witnesses.nControlOffCentre, witnesses.nControlWitnesses);
}

/// For witnesses that show an inexact frame. They are a sample, so this starts from Wilson's upper limit.
double largestShareOff(const Witnesses& witnesses) {
  constexpr double kSquaredDeviations = 5 * 5;
  // A witness mostly tests one coordinate, and a cluster is off if either is.
  constexpr double kCoordinates = 2;
  const auto all = static_cast<double>(witnesses.nWitnesses);
  const auto off = static_cast<double>(witnesses.nOffCentre);
  const double margin = std::sqrt(kSquaredDeviations * (off * (all - off) / all + kSquaredDeviations / 4));
  const double limit = (off + kSquaredDeviations / 2 + margin) / (all + kSquaredDeviations);
  const double control = controlShareOf(witnesses);
  return std::min(1.0, kCoordinates * (limit - control) / (1 - control));
}

std::string wordsForWitnesses(const Witnesses& witnesses) {
  return withCommas(witnesses.nOffCentre) + " of the " + withCommas(witnesses.nWitnesses) +
         " of width 0 lie off centre, against " + withCommas(witnesses.nControlOffCentre) + " of " +
         withCommas(witnesses.nControlWitnesses) + " unattached ones";
}

Inexactness shownByWitnesses(const FrameResult& frame, const Witnesses& witnesses) {
  const std::uint64_t decoded = frame.clusters.attached - frame.clusters.lost;
  const std::uint64_t least = witnesses.estimateInexact(decoded);
  const auto most = static_cast<std::uint64_t>(std::llround(largestShareOff(witnesses) * static_cast<double>(decoded)));
  return {least, most,
          "about " + withCommas(least) + (most == least ? "" : " to " + withCommas(most)) + " of " +
              counted(decoded, "attached cluster") + " decode to wrong positions with the variant " + frame.o2Variant +
              ": " + wordsForWitnesses(witnesses) +
              "; the field or the variant is wrong, or the encoder's arithmetic was not exact"};
}

}  // namespace

std::optional<Inexactness> inexactnessOf(const FrameResult& frame) {
  if (!frame.witnesses) return std::nullopt;
  const Witnesses& witnesses = *frame.witnesses;
  const std::uint64_t attached = frame.clusters.attached;
  const std::uint64_t strays = frame.clusters.lost + frame.clusters.clamped;
  if (!isInexact(witnesses, attached, strays)) return std::nullopt;
  if (witnesses.showInexact()) return shownByWitnesses(frame, witnesses);
  return Inexactness{strays, attached,
                     withCommas(strays) + " of " + counted(attached, "attached cluster") +
                         " are lost or clamped with the variant " + frame.o2Variant +
                         ", and the witnesses cannot tell whether the others decode to wrong positions: " +
                         wordsForWitnesses(witnesses) + "; the field, the frame's length or the variant may be wrong"};
}

}  // namespace tpczip::jobs
