#pragma once

#include <cstddef>
#include <cstdint>

#include "tpczip/detail/scan_job.hpp"
#include "tpczip/detail/scan_tiles.hpp"

namespace tpczip::detail {

/// A scan over one value from each thread of a team, with any operator. Kokkos' own team scan can only add.
///
/// The threads first scan within groups, and then each folds the totals of the groups. With CUDA and HIP a group lies
/// in the lanes of a warp, which shuffle, so the whole takes one barrier. Elsewhere it takes two.
template <class Value>
class ThreadScan {
 public:
  struct Result {
    Value before;  ///< Those of the earlier threads, combined.
    Value whole;
  };

  static constexpr std::size_t scratchSize(int teamSize) {
    return scratchBytes<Value>(teamSize) + scratchBytes<Value>(2 * groupsOf(teamSize));
  }

  KOKKOS_FUNCTION explicit ThreadScan(const ScanTeam& team)
      : team_(&team),
        groups_(groupsOf(team.team_size())),
        values_(takeScratch<Value>(team, 0, team.team_size())),
        totals_(takeScratch<Value>(team, 0, 2 * groups_)) {}

  /// All threads must call it.
  template <class Join>
  [[nodiscard]] KOKKOS_FUNCTION Result operator()(const Value& own, const Value& identity, const Join& join) {
    // Slower threads may still be reading the totals of the last call.
    half_ = groups_ - half_;
    Value* const totals = totals_ + half_;
    const int group = team_->team_rank() / kGroup;
    const Value inGroup = scanGroup(own, identity, join, totals[group]);
    Result result{identity, identity};
    for (int other = 0; other < groups_; ++other) {
      if (other == group) result.before = join(result.whole, inGroup);
      result.whole = join(result.whole, totals[other]);
    }
    return result;
  }

 private:
  /// Small on a CPU, so that the teams that tests can run there have several groups.
  static constexpr int kGroup = kScanRunsOnHost ? 4 : 32;

  KOKKOS_FUNCTION static constexpr int groupsOf(int teamSize) { return (teamSize + kGroup - 1) / kGroup; }

  /// Gives the exclusive prefix within the group, and ends with a barrier, after which `total` is set.
  template <class Join>
  [[nodiscard]] KOKKOS_FUNCTION Value scanGroup(Value own, const Value& identity, const Join& join,
                                                Value& total) const {
    const int rank = team_->team_rank();
    const int lane = rank % kGroup;
    const int left = team_->team_size() - (rank - lane);
    const int lanes = left < kGroup ? left : int{kGroup};
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    for (int distance = 1; distance < kGroup; distance *= 2) {
      const Value earlier = fromLowerLane(own, distance, lanes);
      if (lane >= distance) own = join(earlier, own);
    }
    if (lane == lanes - 1) total = own;
    const Value before = fromLowerLane(own, 1, lanes);
    team_->team_barrier();
    return lane == 0 ? identity : before;
#else
    values_[rank] = own;
    team_->team_barrier();
    if (lane == 0) {
      Value running = identity;
      for (int at = rank; at < rank + lanes; ++at) {
        const Value next = join(running, values_[at]);
        values_[at] = running;
        running = next;
      }
      total = running;
    }
    team_->team_barrier();
    return values_[rank];
#endif
  }

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  __device__ static Value fromLowerLane(const Value& own, int distance, [[maybe_unused]] int lanes) {
    WordsOf<Value> parts(own);
    for (std::uint32_t& word : parts.words) {
#ifdef __CUDA_ARCH__
      word = __shfl_up_sync(~0U >> (kGroup - lanes), word, distance);
#else
      word = __shfl_up(word, distance, kGroup);
#endif
    }
    return parts.value();
  }
#endif

  const ScanTeam* team_;
  int groups_;
  int half_ = 0;
  Value* values_;
  Value* totals_;
};

}  // namespace tpczip::detail
