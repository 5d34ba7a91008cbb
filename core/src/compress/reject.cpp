#include "compress/reject.hpp"

#include <cmath>

#include "execution/loops.hpp"
#include "frame/pad_counts.hpp"
#include "models/o2/clamps.hpp"
#include "tpczip/internal/cluster_format.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {
namespace {

float fieldScale(float solenoidBz) {
  // Volatile, or -ffast-math would multiply by a rounded inverse.
  const volatile float nominal = 5.00668F;
  return std::abs(solenoidBz) <= 0.1F ? 1.0F : std::abs(solenoidBz) / nominal;
}

/// A bit for each track whose clusters are rejected. It is small enough to stay in the cache.
void markRejectedOwners(const Context& context, const Input& input, const CompressionSettings& settings, float scale,
                        UnmanagedView<U32> bits) {
  const float cut = settings.rejectQPtB5;
  const U32 rejects = settings.rejection != Rejection::none ? ~U32{0} : 0;
  forEach(
      context, "tpczip::reject::owners", lengthOf(bits), KOKKOS_LAMBDA(U32 word) {
        U32 rejected = 0;
        for (U32 track = word * 32; track < lesser(word * 32 + 32, input.trackCount()); ++track) {
          const float qPt = input.qPt(track);
          const bool tooSoft = !isNan(qPt) && Kokkos::fabs(qPt * scale) > cut;
          rejected |= static_cast<U32>(tooSoft || input.looper(track) != 0) << (track % 32);
        }
        bits(word) = rejected & rejects;
      });
}

/// Each cluster goes to the first `ok` track that lists it in a hit that the fit used.
void deriveAttachment(const Context& context, const Input& input, UnmanagedView<U32> words) {
  context.fill(words, 0xFF);
  forEachTeam(
      context, "tpczip::reject::deriveOwners", input.trackCount(), {64}, KOKKOS_LAMBDA(const Team& team) {
        const auto track = static_cast<U32>(team.league_rank());
        if (input.ok(track) == 0) return;
        acrossTeam(team, input.hits.length(track), [&](U32 at) {
          const U32 hit = input.hits.starts(track) + at;
          if (input.fitUsed(hit)) Kokkos::atomic_min(&words(input.hitCluster(hit)), track);
        });
      });
  forEach(
      context, "tpczip::reject::deriveWords", input.clusterCount(), KOKKOS_LAMBDA(std::size_t cluster) {
        words(cluster) = words(cluster) == kNoIndex ? 0 : words(cluster) | kWordGoodLeg;
      });
}

}  // namespace

Statuses decideRejection(const Context& context, const Input& input, const CompressionSettings& settings,
                         float solenoidBz, const CompressionScratch& scratch, Checks& checks) {
  const TimedRegion region = context.region("reject");
  const UnmanagedView<U32> statuses = scratch.statuses;
  const bool hasAttachment = input.attachment.size() != 0;
  if (!hasAttachment) deriveAttachment(context, input, statuses);
  const auto words = hasAttachment ? input.attachment : UnmanagedView<const U32>(statuses);
  if (settings.rejection == Rejection::B && input.clusterCount() != 0) {
    checks.some(firstAtLeast(context, words, 1),
                "clusters/attachment: no track claims any cluster, so rejection B would drop them all; use rejection A "
                "or none");
  }

  const UnmanagedView<U32> owners = scratch.rejectedOwners;
  markRejectedOwners(context, input, settings, fieldScale(solenoidBz), owners);
  const U32 tracks = input.trackCount();
  const U32 rejects = settings.rejection != Rejection::none ? 1 : 0;
  const U32 withoutOwner = settings.rejection == Rejection::B ? status::kRejected : status::kUnclaimed;
  // A derived word is always valid, so no test is repeated on a word that has been overwritten.
  const Scalar stray = firstWhere(
      context, "tpczip::reject::clusters", input.clusterCount(), KOKKOS_LAMBDA(std::size_t cluster) {
        const U32 word = words(cluster);
        const U32 owner = word & kWordOwner;
        const U32 ownerRejected = owners(static_cast<I32>(lesser(owner, tracks) / 32)) >> (owner % 32);
        const U32 rejected =
            ownerRejected | static_cast<U32>((word & (kWordGoodLeg | kWordHighInclination)) != kWordGoodLeg);
        const U32 owned = (rejected & rejects) != 0 ? status::kRejected : owner;
        statuses(cluster) = word == 0 ? withoutOwner : owned;
        return (static_cast<U32>(word != 0) & static_cast<U32>(owner >= tracks)) != 0;
      });
  checks.none(stray, [&context, words, tracks](U32 entry) {
    return "clusters/attachment: entry " + std::to_string(entry) + " has the owner " +
           std::to_string(context.fetch(words, entry) & kWordOwner) + ", but there are " + std::to_string(tracks) +
           " tracks";
  });
  return {statuses, owners};
}

void disownClamped(const Context& context, const Input& input, I32 maxTimeBin, const CompressionScratch& scratch) {
  const TimedRegion region = context.region("reject");
  const UnmanagedView<U32> statuses = scratch.statuses;
  const auto padCounts = padCountsOnDevice(context, scratch.padCounts);
  const U32 timeLimit = model::o2::timeLimitOf(maxTimeBin);
  forEachTeam(
      context, "tpczip::reject::clamped", kSectorRows, {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto row = static_cast<U32>(team.league_rank());
        const auto pads = static_cast<U32>(padCounts(row % kRows));
        acrossTeam(team, input.rows.length(row), [&](U32 at) {
          const U32 cluster = input.rows.starts(row) + at;
          const U32 pad = input.fields.pad(cluster);
          const U32 time = input.fields.time(cluster);
          const bool stays = model::o2::clampedPad(pad, pads) == pad && model::o2::clampedTime(time, timeLimit) == time;
          if (!stays && statuses(cluster) != status::kRejected) statuses(cluster) = status::kUnclaimed;
        });
      });
}

}  // namespace tpczip::detail
