#pragma once

#include <cstdint>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

/// A cluster of width 0 lies exactly on the centre of its pad or time bin. So an attached one is a witness of whether
/// O2's track model has decoded rightly, and the unattached ones, which need no model, are the control.
struct Witnesses {
  std::uint64_t nWitnesses = 0;
  std::uint64_t nOffCentre = 0;
  std::uint64_t nControlWitnesses = 0;
  std::uint64_t nControlOffCentre = 0;

  bool operator==(const Witnesses&) const = default;

  /// Whether more are off centre than the control explains. If that has none, one is too many.
  [[nodiscard]] bool showInexact() const;
  /// About how many of `attached` clusters are not where the encoder had them. It errs on the low side, since most
  /// witnesses test only one of pad and time.
  [[nodiscard]] std::uint64_t estimateInexact(std::uint64_t attached) const;
};

/// Calls visit(name, count) for each count, with the name that files give it.
template <class Visitor, class AnyWitnesses>
void forEachWitnessCount(const Visitor& visit, AnyWitnesses& witnesses) {
  visit("nWitnesses", witnesses.nWitnesses);
  visit("nOffCentre", witnesses.nOffCentre);
  visit("nControlWitnesses", witnesses.nControlWitnesses);
  visit("nControlOffCentre", witnesses.nControlOffCentre);
}

/// `frame` is what `decompress` or `adoptColumns` has made of `compressed`, without filters. Waits for the counts.
Witnesses countWitnesses(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DeviceFrame& frame,
                         Workspace& workspace);

}  // namespace tpczip
