#include "compress/fates.hpp"

#include <cmath>

#include "cluster/attachment.hpp"
#include "frame/checks.hpp"
#include "frame/pad_counts.hpp"
#include "model/o2/clamps.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

float fieldScale(float solenoidBz) {
  // Volatile, or -ffast-math would multiply by a rounded inverse.
  const volatile float nominal = 5.00668F;
  return std::abs(solenoidBz) <= 0.1F ? 1.0F : std::abs(solenoidBz) / nominal;
}

/// A bit for each track whose clusters are rejected. It is small enough to stay in the cache.
const U32* rejectedOwners(const Launcher& launcher, const Input& input, const CompressionSettings& settings,
                          float scale) {
  const float cut = settings.rejectQPtB5;
  const U32 rejects = settings.rejection != Rejection::none ? ~U32{0} : 0;
  const U32 words = input.trackCount() / 32 + 1;
  U32* const bits = launcher.scratch<U32>("rejectedOwners", words);
  forEach(
      launcher, "tpczip::reject::owners", words, KOKKOS_LAMBDA(U32 word) {
        U32 rejected = 0;
        for (U32 track = word * 32; track < lesser(word * 32 + 32, input.trackCount()); ++track) {
          const float qPt = input.qPt[track];
          const bool tooSoft = !isNan(qPt) && Kokkos::fabs(qPt * scale) > cut;
          rejected |= static_cast<U32>(tooSoft || input.looper[track] != 0) << (track % 32);
        }
        bits[word] = rejected & rejects;
      });
  return bits;
}

/// Each cluster goes to the first `ok` track that lists it in a hit that the fit used.
void deriveAttachment(const Launcher& launcher, const Input& input, U32* words) {
  launcher.fill(words, 0xFF, sizeof(U32) * input.clusterCount());
  forEachTeam(
      launcher, "tpczip::reject::deriveOwners", input.trackCount(), {32}, KOKKOS_LAMBDA(const Team& team) {
        const auto track = static_cast<U32>(team.league_rank());
        if (input.ok[track] == 0) return;
        acrossTeam(team, input.hits.length(track), [&](U32 at) {
          const U32 hit = input.hits.starts[track] + at;
          if (input.fitUsed(hit)) Kokkos::atomic_min(words + input.hitCluster[hit], track);
        });
      });
  forEach(
      launcher, "tpczip::reject::deriveWords", input.clusterCount(), KOKKOS_LAMBDA(std::size_t cluster) {
        words[cluster] = words[cluster] == kNoIndex ? 0 : words[cluster] | kWordGoodLeg;
      });
}

void checkSomeClusterIsClaimed(const Launcher& launcher, const U32* words, U32 count) {
  if (count == 0 || firstAtLeast(launcher, words, count, 1)) return;
  failData(
      "clusters/attachment: no track claims any cluster, so rejection B would drop them all; use rejection A or none");
}

}  // namespace

Fates decideRejection(const Launcher& launcher, const Input& input, const CompressionSettings& settings,
                      float solenoidBz) {
  const Stage stage = launcher.stage("reject");
  U32* const fates = launcher.scratch<U32>(kClusterScratch, input.clusterCount());
  if (input.attachment == nullptr) deriveAttachment(launcher, input, fates);
  const U32* const words = input.attachment != nullptr ? input.attachment : fates;
  if (settings.rejection == Rejection::B) checkSomeClusterIsClaimed(launcher, words, input.clusterCount());

  const U32* const owners = rejectedOwners(launcher, input, settings, fieldScale(solenoidBz));
  const U32 tracks = input.trackCount();
  const U32 rejects = settings.rejection != Rejection::none ? 1 : 0;
  const U32 withoutOwner = settings.rejection == Rejection::B ? fate::kRejected : fate::kUnclaimed;
  // A derived word is always valid, so no test is repeated on a word that has been overwritten.
  const auto stray = firstWhere(
      launcher, "tpczip::reject::clusters", input.clusterCount(), KOKKOS_LAMBDA(std::size_t cluster) {
        const U32 word = words[cluster];
        const U32 owner = word & kWordOwner;
        const U32 ownerRejected = owners[static_cast<I32>(lesser(owner, tracks) / 32)] >> (owner % 32);
        const U32 rejected =
            ownerRejected | static_cast<U32>((word & (kWordGoodLeg | kWordHighInclination)) != kWordGoodLeg);
        const U32 owned = (rejected & rejects) != 0 ? fate::kRejected : owner;
        fates[cluster] = word == 0 ? withoutOwner : owned;
        return (static_cast<U32>(word != 0) & static_cast<U32>(owner >= tracks)) != 0;
      });
  if (stray) {
    failData("clusters/attachment: entry " + std::to_string(*stray) + " has the owner " +
             std::to_string(launcher.fetch(words + *stray) & kWordOwner) + ", but there are " + std::to_string(tracks) +
             " tracks");
  }
  return {fates, owners};
}

void disownClamped(const Launcher& launcher, const Input& input, I32 maxTimeBin, U32* fates) {
  const Stage stage = launcher.stage("reject");
  const I32* const padCounts = padCountsOnDevice(launcher);
  const U32 timeLimit = model::o2::timeLimitOf(maxTimeBin);
  forEachTeam(
      launcher, "tpczip::reject::clamped", kSectorRows, {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto row = static_cast<U32>(team.league_rank());
        const auto pads = static_cast<U32>(padCounts[row % kRows]);
        acrossTeam(team, input.rows.length(row), [&](U32 at) {
          const U32 cluster = input.rows.starts[row] + at;
          const U32 pad = input.fields.pad[cluster];
          const U32 time = input.fields.time[cluster];
          const bool stays = model::o2::clampedPad(pad, pads) == pad && model::o2::clampedTime(time, timeLimit) == time;
          if (!stays && fates[cluster] != fate::kRejected) fates[cluster] = fate::kUnclaimed;
        });
      });
}

}  // namespace tpczip::detail
