#pragma once

#include "execution/loops.hpp"
#include "execution/vectors.hpp"
#include "finder/trials.hpp"

namespace tpczip::detail::finder {

/// Trials in vector lanes. A lane that is done takes the next.
struct TrialTask {
  static constexpr U32 kLanes = 32;
  Chains chains;

  KOKKOS_FUNCTION void operator()(U32 number, U32 end) const {
    alignas(64) U32 words[(CodingTrial::kWords + Point::kWords + 2) * kLanes] = {};
    const Lanes<CodingTrial> trials{UnmanagedView<U32>(words, CodingTrial::kWords * kLanes), kLanes};
    const Lanes<Point> points{UnmanagedView<U32>(words + CodingTrial::kWords * kLanes, Point::kWords * kLanes), kLanes};
    U32* const rows = words + (CodingTrial::kWords + Point::kWords) * kLanes;
    TrialRun runs[kLanes];
    U32 busy = 0;
    const auto beginNext = [&](U32 lane) {
      while (number < end) {
        if (!runs[lane].begin(chains, number++)) continue;
        trials.set(lane, runs[lane].start(chains));
        return true;
      }
      return false;
    };
    while (busy < kLanes && beginNext(busy)) ++busy;

    while (busy != 0) {
      for (U32 lane = 0; lane < busy; ++lane) {
        const Point& point = runs[lane].next(chains);
        prefetch(&point + 8);
        const helix::Row row = rowOf(chains.model, point.row());
        points.set(lane, point);
        rows[lane] = row.position;
        rows[kLanes + lane] = row.scales;
      }
      TPCZIP_INDEPENDENT
      for (std::size_t lane = 0; lane < busy; ++lane) {
        CodingTrial trial = trials[lane];
        trial.takeIn({rows[lane], rows[kLanes + lane]}, points[lane]);
        trials.set(lane, trial);
      }
      for (U32 lane = busy; lane-- > 0;) {
        if (runs[lane].left() != 0) continue;
        CodingTrial trial = trials[lane];
        if (runs[lane].goOn(chains, trial)) {
          trials.set(lane, trial);
        } else if (!beginNext(lane)) {
          runs[lane] = runs[--busy];
          trials.set(lane, trials[busy]);
        }
      }
    }
  }
};

inline void tryChainsOnHost(const Context& context, const Chains& chains) {
  forEachPiece(context, "tpczip::findTracks::try", TrialRun::kPerPiece * lengthOf(chains.pieces), TrialTask{chains});
}

}  // namespace tpczip::detail::finder
