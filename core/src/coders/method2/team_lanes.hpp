#pragma once

#include "coders/method2/fields.hpp"
#include "execution/loops.hpp"
#include "vectors/pack.hpp"

// On a CPU these are loops, which are not worth the time to compile at every call.
#ifdef TPCZIP_GPU
#define TPCZIP_TEAM_STEP KOKKOS_FORCEINLINE_FUNCTION
#else
#define TPCZIP_TEAM_STEP [[gnu::noinline]]
#endif

namespace tpczip::detail::ans::method2 {

/// A block's lanes spread over a team: one to a thread on a GPU, and as many as it takes in a CPU's smaller teams.
/// Every thread of the team must make the same calls.
class TeamLanes {
 public:
  using Vectors = NarrowestVectors;
  using Numbers = PackOf<Vectors, kOnGpu ? 1 : kLanes>;
  static constexpr U32 kMostOwn = Numbers::kCount;

  TPCZIP_LANE_FUNCTION explicit TeamLanes(const Team& team) : team_(&team) {}

  [[nodiscard]] TPCZIP_LANE_FUNCTION const Team& team() const { return *team_; }

  /// Calls visit(part, lane) for each of this thread's lanes.
  template <class Visit>
  TPCZIP_LANE_FUNCTION void eachOwn(const Visit& visit) const {
    const auto rank = static_cast<U32>(team_->team_rank());
    const auto size = static_cast<U32>(team_->team_size());
    if (!kOnGpu && size == 1) {
      for (U32 lane = 0; lane < kMostOwn; ++lane) visit(lane, lane);
      return;
    }
    for (U32 part = 0; part < kMostOwn && rank + part * size < kLanes; ++part) visit(part, rank + part * size);
  }

  /// From a bit for each of this thread's parts, it makes one for each lane of the block.
  [[nodiscard]] TPCZIP_TEAM_STEP U32 ballot(U32 own) const {
    if (!kOnGpu && team_->team_size() == 1) return own;
    U32 lanes = 0;
    eachOwn([&](U32 part, U32 lane) { lanes |= (own >> part & 1U) << lane; });
    // The lanes are the first 32 threads, so they share a warp, whether that has 32 or 64. Others idle on their own.
#if defined(__CUDA_ARCH__)
    return __ballot_sync(__activemask() | (team_->team_rank() < 32 ? ~0U : 0U), lanes != 0);
#elif defined(__HIP_DEVICE_COMPILE__)
    return static_cast<U32>(__ballot(lanes != 0));
#elif defined(__SYCL_DEVICE_ONLY__)
    namespace here = sycl::ext::oneapi::this_work_item;
    if (here::get_sub_group().get_max_local_range()[0] >= kLanes)
      return sycl::reduce_over_group(here::get_sub_group(), lanes, sycl::plus<U32>());
    return sycl::reduce_over_group(here::get_work_group<2>(), lanes, sycl::plus<U32>());
#else
    team_->team_reduce(Kokkos::Sum<U32>(lanes));
    return lanes;
#endif
  }

  [[nodiscard]] TPCZIP_LANE_FUNCTION bool any(const Numbers& mask) const {
    return ballot(Vectors::lanesOf(mask.parts)) != 0;
  }

  [[nodiscard]] TPCZIP_TEAM_STEP Numbers load(const U16* row) const {
    Numbers numbers = 0;
    eachOwn([&](U32 part, U32 lane) { numbers[part] = row[lane]; });
    return numbers;
  }

  TPCZIP_TEAM_STEP void store(U16* row, const Numbers& numbers) const {
    eachOwn([&](U32 part, U32 lane) { row[lane] = numbers[part]; });
  }

  /// The lanes of `mask` take the next words in their order. Gives their number.
  TPCZIP_TEAM_STEP U32 takeWords(const U16* words, const Numbers& mask, Numbers& to) const {
    return eachWord(Vectors::lanesOf(mask.parts), [&](U32 part, U32 rank, U32 /*count*/) { to[part] = words[rank]; });
  }

  template <class States, class Masks>
  TPCZIP_TEAM_STEP void putLowHalves(const States& states, const Masks& kept, U16*& cursor) const {
    cursor -= eachWord(~Vectors::lanesOf(kept), [&](U32 part, U32 rank, U32 count) {
      (cursor - count)[rank] = static_cast<U16>(reinterpret_cast<const U32*>(states)[part]);
    });
  }

  /// Teams share the counts.
  TPCZIP_LANE_FUNCTION void tally(U32* counts, const Numbers& indices) const {
    eachOwn([&](U32 part, U32 /*lane*/) { Kokkos::atomic_inc(&counts[indices[part]]); });
  }

 private:
  template <class Visit>
  TPCZIP_LANE_FUNCTION U32 eachWord(U32 own, const Visit& visit) const {
    const U32 lanes = ballot(own);
    const auto count = static_cast<U32>(Kokkos::Experimental::popcount_builtin(lanes));
    if (!kOnGpu && team_->team_size() == 1) {
      for (U32 left = lanes, rank = 0; left != 0; left &= left - 1)
        visit(static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(left)), rank++, count);
      return count;
    }
    eachOwn([&](U32 part, U32 lane) {
      if ((own >> part & 1) != 0) visit(part, Kokkos::Experimental::popcount_builtin(lowBits(lanes, lane)), count);
    });
    return count;
  }

  const Team* team_;
};

}  // namespace tpczip::detail::ans::method2
