#include "model/strays.hpp"

#include "support/loops.hpp"

namespace tpczip::detail::model {

Strays noStrays(const Launcher& launcher, const Segments& tracks) {
  U32* const lengths = launcher.scratch<U32>("keptLengths", tracks.count);
  forEach(
      launcher, "tpczip::strays::lengths", tracks.count,
      KOKKOS_LAMBDA(U32 track) { lengths[track] = tracks.length(track); });
  return {launcher.zeroedScratch<StrayCounts>("strayCounts", 1), lengths};
}

}  // namespace tpczip::detail::model
