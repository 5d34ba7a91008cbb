#pragma once

#include <Kokkos_BitManipulation.hpp>

#include "compress/reject.hpp"
#include "finder/candidates.hpp"
#include "finder/pulses.hpp"

namespace tpczip::detail::finder {

/// What the sweep works on. It fills the `links` and `rarities` of free clusters, and each sector's `keys`.
struct Sweeping {
  Input input;
  UnmanagedView<const U32> statuses;
  U32 timeLimit;  ///< Clusters from here on stay unattached.
  helix::Model model;
  FinderScratch scratch;
};

/// Goes through a sector from its last row to its first. In each, all followers bid for a free cluster, and every
/// cluster that gets no bid becomes a follower. No result depends on the order of followers or of candidates.
///
/// A Crew is a thread or a team, which has finished a call when it returns:
///   each(count, body), eachScalar         calls body(index). The second is for gathers, `fetchAdd` and `raise`.
///   select(count, chosen, test)           lists the indices that pass, in order, and gives their number
///   addUp(count, values)                  turns values into their running sums
///   largestInWindows(count, results, spare, windowOf, term)
///                                         for each index the largest term(index, candidate) in its window, or 0. It
///                                         may look at 15 candidates more.
template <class Crew>
class SectorSweep {
 public:
  KOKKOS_FUNCTION SectorSweep(Crew crew, const Sweeping& job, U32 sector) : crew_(crew), job_(job), sector_(sector) {
    const U32 first = job.input.rows.starts(sector * kRows);
    const U32 clusters = job.input.rows.starts((sector + 1) * kRows) - first;
    firstKey_ = first / kClustersPerChain + sector * kSpareChains;
    keys_ = slice(job.scratch.keys, firstKey_, clusters / kClustersPerChain + kSpareChains);

    // An odd number of cache lines, so that the arrays fall into different sets of the cache.
    places_ = (lesser(clusters / kClustersPerPlace + kSparePlaces, kMostPlaces) - 16) / 32 * 32 + 16;
    const U64 firstPlace = first / kClustersPerPlace + sector * kSparePlaces;
    bids_ = slice(job.scratch.bids, firstPlace, places_);
    U64 used = firstPlace * kWordsPerPlace + sector * kOverhangWords;
    const auto take = [&](U64 words) {
      used += words;
      return slice(job.scratch.sweepWords, used - words, words);
    };
    followers_ = {take(U64{Follower::kWords} * places_), places_};
    candidates_ = {{take(4 * (places_ + kCandidateOverhang)), places_ + kCandidateOverhang}, take(places_ + 1)};
    crowds_ = {slice(take(places_), 0, Kokkos::bit_floor(places_))};
    free_ = {take(4 * places_), places_};
    choices_ = take(places_);
    isLost_ = take(places_);
    searches_ = {take(Candidates::Search::kWords * places_), places_};
    gathered_ = {searches_.words, places_};
    chosen_ = take(places_);
    moved_ = take(places_);
    KOKKOS_ASSERT(used <= (firstPlace + places_) * kWordsPerPlace + (sector + 1) * kOverhangWords);
  }

  KOKKOS_FUNCTION void run() {
    crew_.each(lengthOf(crowds_.cells), [&](std::size_t cell) { crowds_.cells(cell) = 0; });
    for (U32 index = kRows; index-- > 0;) {
      if (followerCount_ == 0 && job_.input.rows.length(sector_ * kRows + index) == 0) continue;
      rowIndex_ = index;
      row_ = rowOf(job_.model, index);
      step_ = rowOf(job_.model, greater(index, 1U) - 1).x() - row_.x();
      loadRow();
      dealCandidates();
      bid();
      settle();
      dropLost();
      sow();
    }
    crew_.each(1, [&](std::size_t) {
      job_.scratch.firstKeys(sector_) = firstKey_;
      job_.scratch.keyCounts(sector_) = keyCount_;
    });
  }

 private:
  using Choice = Candidates::Choice;
  static constexpr U64 kBarred = ~U64{0};

  KOKKOS_FUNCTION void loadRow() {
    const FieldViews& fields = job_.input.fields;
    const U32 first = job_.input.rows.starts(sector_ * kRows + rowIndex_);
    const U32 length = job_.input.rows.length(sector_ * kRows + rowIndex_);
    const auto pads = static_cast<U32>(2 * row_.centrePad());
    freeCount_ = crew_.select(length < places_ ? length : 0, moved_, [&](U32 at) {
      const U32 cluster = first + at;
      const U32 isInside =
          static_cast<U32>(fields.pad(cluster) < pads) & static_cast<U32>(fields.time(cluster) < job_.timeLimit);
      return (isInside & static_cast<U32>(status::isUnattached(job_.statuses(cluster)))) != 0;
    });
    candidates_.buckets = lesser(Kokkos::bit_ceil(greater(freeCount_, 16U)), lengthOf(crowds_.cells));
    crew_.each(candidates_.buckets, [&](std::size_t bucket) { bucketSizes()(bucket) = 0; });
    // The fields and crowds are only gathered here, so that the points can be made in vector lanes.
    crew_.eachScalar(freeCount_, [&](U32 rank) {
      const U32 cluster = first + moved_(rank);
      const Record record = fields.load(cluster);
      gathered_.set(rank, {{{record.timeFlags, record.padWidths}, record.qMax()}, cluster});
      crowdsByRank()(rank) = crowds_.at(record.time());
      placesInBucket()(rank) = Crew::fetchAdd(bucketSizes()(candidates_.bucketOf(record.time())), 1);
    });
    crew_.each(freeCount_, [&](std::size_t rank) {
      const NumberedPoint raw = gathered_[rank];
      const Record record{raw.hit.timeTraits, raw.hit.padPlace, raw.looks, 0};
      const Fields own{record.time(), record.pad(), record.sigmaTime(), record.sigmaPad(), record.qMax(), 0,
                       record.flags()};
      free_.set(rank, {Point::of(own, placeOf(sector_, rowIndex_), crowds_.rarityOf(crowdsByRank()(rank))), raw.index});
    });
  }

  // Arrays that are idle while a row is loaded.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const UnmanagedView<U32>& crowdsByRank() const { return choices_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const UnmanagedView<U32>& bucketSizes() const { return chosen_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const UnmanagedView<U32>& placesInBucket() const { return moved_; }

  /// Sorts the free clusters into their buckets, but for those of pulses.
  KOKKOS_FUNCTION void dealCandidates() {
    const TimeProfile profile{bucketSizes(), candidates_.buckets - 1};
    const bool isPulser = pulserWatch_.isPulser(free_, freeCount_, profile);
    const UnmanagedView<U32>& starts = candidates_.bucketStarts;
    crew_.each(candidates_.buckets + 1, [&](U32 next) {
      const U32 bucket = (next - 1) & profile.mask;
      starts(next) = next == 0 || isPulser || profile.isPulse(bucket) ? 0 : profile.sizes(bucket);
    });
    crew_.addUp(candidates_.buckets + 1, starts);
    crew_.eachScalar(freeCount_, [&](U32 rank) {
      const NumberedPoint point = free_[rank];
      const U32 bucket = candidates_.bucketOf(point.hit.time());
      job_.scratch.rarities(point.index) = static_cast<U8>(point.rarity());
      job_.scratch.links(point.index) = kNoIndex;
      const bool isBarred = starts(bucket) == starts(bucket + 1);
      bids_(rank) = isBarred ? kBarred : 0;
      if (!isBarred) candidates_.points.set(starts(bucket) + placesInBucket()(rank), {point, rank});
    });
    const U32 count = starts(candidates_.buckets);
    crew_.each(lesser(count, Candidates::kMostInWindow),
               [&](std::size_t at) { candidates_.points.set(count + at, candidates_.points[at]); });
  }

  /// The larger gain wins, with a bonus for a chain that has proved itself; then the higher cluster index.
  KOKKOS_FORCEINLINE_FUNCTION static U64 bidOf(const Follower& follower, Choice choice) {
    constexpr I32 kMostBonus = 120;
    constexpr I32 kBonusShare = 6;
    const I32 strength = 4096 + choice.gain() + ((lesser(follower.score, kMostBonus) * kBonusShare) >> 4);
    return U64{static_cast<U32>(strength)} << 32 | follower.last;
  }

  KOKKOS_FUNCTION void bid() {
    crew_.each(followerCount_,
               [&](std::size_t at) { searches_.set(at, candidates_.searchOf(followers_[at], rowIndex_)); });
    crew_.eachScalar(followerCount_, [&](std::size_t at) {
      Candidates::Search search = searches_[at];
      search.window = candidates_.within(search.window);
      searches_.set(at, search);
    });
    const I32 padCost = unattachedPadCost(row_);
    crew_.largestInWindows(
        followerCount_, choices_, chosen_, [&](std::size_t at) { return searches_[at].window; },
        [&](std::size_t at, std::size_t candidate) {
          return candidates_.weigh(candidate, followers_[at], searches_[at], row_, padCost).word;
        });
    if (freeCount_ == 0) return;
    crew_.eachScalar(followerCount_, [&](std::size_t at) {
      const Choice choice{static_cast<I32>(choices_(at))};
      Crew::raise(bids_(choice.rank()), bidOf(followers_[at], choice) & -U64{choice.isMade()});
    });
  }

  /// Gives each follower what it has won, and moves it to the next row.
  KOKKOS_FUNCTION void settle() {
    crew_.each(followerCount_, [&](std::size_t at) { gathered_.set(at, {{}, kNoIndex}); });
    const U32 winners = crew_.select(freeCount_ == 0 ? 0 : followerCount_, chosen_, [&](U32 at) {
      const Choice choice{static_cast<I32>(choices_(at))};
      return bids_(choice.rank()) == bidOf(followers_[at], choice);
    });
    crew_.eachScalar(winners, [&](std::size_t winner) {
      const std::size_t at = chosen_(winner);
      const NumberedPoint point = free_[Choice{static_cast<I32>(choices_(at))}.rank()];
      job_.scratch.links(point.index) = followers_[at].last;
      gathered_.set(at, point);
    });
    crew_.each(followerCount_, [&](std::size_t at) {
      Follower follower = followers_[at];
      const NumberedPoint point = gathered_[at];
      const Follower winner = follower.having(row_, point, Choice{static_cast<I32>(choices_(at))}.gain());
      follower.score -= Follower::kMissCost;
      const auto missed = static_cast<U32>(static_cast<I32>(point.index) >> 31);
      follower = blended(missed, follower, winner);
      isLost_(at) = static_cast<U32>(follower.isLost(row_)) | static_cast<U32>(rowIndex_ == 0);
      follower.moveBy(step_);
      followers_.set(at, follower);
    });
  }

  /// Notes the chains of the lost followers, unless they do not all fit, and fills their places from the end.
  KOKKOS_FUNCTION void dropLost() {
    const U32 lost = crew_.select(followerCount_, chosen_, [&](U32 at) { return isLost_(at) != 0; });
    const U32 chains = crew_.select(lost, moved_, [&](U32 at) { return followers_[chosen_(at)].hasChain(); });
    if (keyCount_ + chains <= lengthOf(keys_)) {
      crew_.eachScalar(chains, [&](std::size_t chain) {
        const Follower follower = followers_[chosen_(moved_(chain))];
        keys_(keyCount_ + chain) =
            ChainKey::of(job_.input.fields.time(follower.best), follower.best, static_cast<U32>(follower.bestLength))
                .word;
      });
      keyCount_ += chains;
    }
    followerCount_ -= lost;
    const U32 moves = crew_.select(lost, moved_, [&](U32 at) { return isLost_(followerCount_ + at) == 0; });
    crew_.eachScalar(
        moves, [&](std::size_t move) { followers_.set(chosen_(move), followers_[followerCount_ + moved_(move)]); });
  }

  /// Makes followers of the clusters without a bid, unless they do not all fit.
  KOKKOS_FUNCTION void sow() {
    if (freeCount_ == 0) return;
    crowds_.weight += Crowds::kPerCluster - (crowds_.weight >> Crowds::kRate);
    crew_.each(lengthOf(crowds_.cells),
               [&](std::size_t cell) { crowds_.cells(cell) -= crowds_.cells(cell) >> Crowds::kRate; });

    const U32 seeds = crew_.select(freeCount_, chosen_, [&](U32 rank) { return bids_(rank) == 0; });
    crew_.eachScalar(seeds, [&](std::size_t seed) {
      const NumberedPoint point = free_[chosen_(seed)];
      Crew::fetchAdd(crowds_.at(point.hit.time()), Crowds::kPerCluster);
      gathered_.set(seed, point);
    });
    if (followerCount_ + seeds >= places_) return;
    crew_.each(seeds, [&](std::size_t seed) {
      Follower follower = Follower::from(row_, gathered_[seed]);
      follower.moveBy(step_);
      followers_.set(followerCount_ + seed, follower);
    });
    followerCount_ += seeds;
  }

  Crew crew_;
  const Sweeping& job_;
  U32 sector_;
  U32 places_;
  U32 firstKey_;
  U32 keyCount_ = 0;
  UnmanagedView<I64> keys_;

  Lanes<Follower> followers_;
  U32 followerCount_ = 0;
  UnmanagedView<U32> choices_;
  Lanes<NumberedPoint> gathered_;       ///< Points on their way into vector lanes.
  Lanes<Candidates::Search> searches_;  ///< In the same memory.
  UnmanagedView<U32> isLost_;
  Crowds crowds_;
  PulserWatch pulserWatch_;

  U32 rowIndex_ = 0;
  helix::Row row_{};
  I32 step_ = 0;  ///< To the next row.

  U32 freeCount_ = 0;
  Lanes<NumberedPoint> free_;  ///< By rank, with their clusters' indices.
  UnmanagedView<U64> bids_;    ///< By rank, the highest.
  Candidates candidates_;

  UnmanagedView<U32> chosen_;  ///< This and the next take the lists of `select`.
  UnmanagedView<U32> moved_;
};

}  // namespace tpczip::detail::finder
