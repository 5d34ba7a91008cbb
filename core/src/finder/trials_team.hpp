#pragma once

#include "execution/loops.hpp"
#include "finder/trials.hpp"

namespace tpczip::detail::finder {

/// A thread to a trial.
inline void tryChainsInTeams(const Context& context, const Chains& chains) {
  forEach(
      context, "tpczip::findTracks::try", TrialRun::kPerPiece * lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 number) {
        TrialRun run;
        if (!run.begin(chains, number)) return;
        CodingTrial trial = run.start(chains);
        while (run.left() != 0 || run.goOn(chains, trial)) {
          const Point point = run.next(chains);
          trial.takeIn(rowOf(chains.model, point.row()), point);
        }
      });
}

}  // namespace tpczip::detail::finder
