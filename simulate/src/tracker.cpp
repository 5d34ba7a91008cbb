#include "tracker.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace tpczip::detail::simulation {
namespace {

constexpr std::uint8_t kHitTooFar = 0x20;
constexpr std::uint8_t kHitTooFlat = 0x40;

constexpr std::size_t kFewestHits = 15;
constexpr double kFlattestCosPhi = 0.35;
constexpr double kLegEfficiency = 0.8;
constexpr double kBrokenLegShare = 0.4;
constexpr double kFailedFitShare = 0.015;
constexpr double kOutlierShare = 0.04;
constexpr double kMomentumResolution = 0.02;

/// The part of a path between two turning points, from its outer end to its inner end.
struct Leg {
  std::span<const Mark> marks;
  bool good;
  bool looper;
};

// A cluster belongs to the first track that claims it.
void claim(std::uint32_t cluster, std::uint32_t word, Block& block) {
  if (block.attachment[cluster] == 0) block.attachment[cluster] = word;
}

void addTrack(const Leg& leg, Random& random, Block& block) {
  const std::uint32_t owner = static_cast<std::uint32_t>(block.tracks.size()) | (leg.good ? kWordGoodLeg : 0);
  // The fit takes every leg to run outward, so an inward one gets the opposite charge.
  const Mark& inner = leg.marks.back();
  const double qPt = (inner.cosPhi < 0 ? -inner.qPt : inner.qPt) * (1 + kMomentumResolution * random.normal());
  const bool ok = !random.chance(kFailedFitShare);
  block.tracks.push_back({static_cast<float>(qPt), ok, leg.looper, static_cast<std::uint32_t>(leg.marks.size())});

  for (const Mark& mark : leg.marks) {
    const bool flat = std::abs(mark.cosPhi) < kFlattestCosPhi;
    std::uint8_t state = flat ? kHitTooFlat : 0;
    if (!flat && random.chance(kOutlierShare)) state = kHitTooFar;
    block.hits.push_back({mark.cluster, state});
    claim(mark.cluster, owner | kWordAttached | (ok && state == 0 ? kWordGood : 0) | (flat ? kWordHighInclination : 0),
          block);
    if (mark.satellite) claim(*mark.satellite, owner | kWordTube, block);
  }
}

// A broken leg gives two tracks, which share the hits where they overlap.
void addLeg(const Leg& leg, Random& random, Block& block) {
  const std::size_t size = leg.marks.size();
  if (size < kFewestHits || !random.chance(kLegEfficiency)) return;
  if (size < 3 * kFewestHits || !random.chance(kBrokenLegShare)) {
    addTrack(leg, random, block);
    return;
  }
  const std::size_t nOuter = kFewestHits + random.below(static_cast<std::uint32_t>(size - 2 * kFewestHits));
  const std::size_t nShared = random.below(static_cast<std::uint32_t>(nOuter));
  addTrack({leg.marks.subspan(nOuter - nShared), leg.good, leg.looper}, random, block);
  addTrack({leg.marks.first(nOuter), leg.good, leg.looper}, random, block);
}

}  // namespace

void findTracks(std::vector<Mark> marks, Random& random, Block& block) {
  for (auto begin = marks.begin(); begin != marks.end();) {
    const bool outward = begin->cosPhi > 0;
    const auto end = std::find_if(begin, marks.end(), [&](const Mark& mark) { return (mark.cosPhi > 0) != outward; });
    if (outward) std::reverse(begin, end);
    const bool first = begin == marks.begin();
    addLeg({.marks = {begin, end}, .good = first, .looper = !first && random.chance(0.8)}, random, block);
    begin = end;
  }
}

}  // namespace tpczip::detail::simulation
