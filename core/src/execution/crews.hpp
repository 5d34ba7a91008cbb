#pragma once

#include "execution/loops.hpp"

// A crew is the threads that share a small task: a team, or in the `host` shape one worker alone. A task that is
// written over a crew serves both shapes. All of a crew's threads must make the same calls.
namespace tpczip::detail {

class TeamCrew {
 public:
  KOKKOS_FUNCTION explicit TeamCrew(const Team& team) : team_(&team) {}

  [[nodiscard]] KOKKOS_FUNCTION bool isLeader() const { return team_->team_rank() == 0; }
  KOKKOS_FUNCTION void wait() const { team_->team_barrier(); }

  /// An index always goes to the same thread. It does not wait for the others.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(U32 count, const Body& body) const {
    acrossTeam(*team_, count, body);
  }

  /// Gives each thread the sum of what all have.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T sum(T own) const {
    team_->team_reduce(Kokkos::Sum<T>(own));
    return own;
  }

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T most(T own) const {
    team_->team_reduce(Kokkos::Max<T>(own));
    return own;
  }

  /// Calls take(index, before, term(index)), with the sum of the terms before, waits for all, and gives the total.
  /// `take` may overwrite what only its own term reads.
  template <class Term, class Take>
  KOKKOS_FORCEINLINE_FUNCTION auto scan(U32 count, const Term& term, const Take& take) const {
    // Each thread has a run, so that the team scans only once. Odd runs start in different memory banks.
    const U32 run = divideUp(count, static_cast<U32>(team_->team_size())) | 1;
    const U32 begin = static_cast<U32>(team_->team_rank()) * run;
    const U32 end = lesser(begin + run, count);
    decltype(term(begin)) before = 0;
    for (U32 index = begin; index < end; ++index) before += term(index);
    before = team_->team_scan(before);
    for (U32 index = begin; index < end; ++index) {
      const auto own = term(index);
      take(index, before, own);
      before += own;
    }
    wait();
    team_->team_broadcast(before, team_->team_size() - 1);
    return before;
  }

  KOKKOS_FUNCTION static void setBits(U32& shared, U32 bits) { Kokkos::atomic_or(&shared, bits); }

 private:
  const Team* team_;
};

/// The same calls for one thread, as plain loops.
struct Alone {
  [[nodiscard]] KOKKOS_FUNCTION static bool isLeader() { return true; }
  KOKKOS_FUNCTION static void wait() {}

  template <class Body>
  KOKKOS_INLINE_FUNCTION static void each(U32 count, const Body& body) {
    for (std::size_t index = 0; index < count; ++index) body(index);
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION static T sum(T own) {
    return own;
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION static T most(T own) {
    return own;
  }

  template <class Term, class Take>
  KOKKOS_INLINE_FUNCTION static auto scan(U32 count, const Term& term, const Take& take) {
    decltype(term(count)) before = 0;
    for (U32 index = 0; index < count; ++index) {
      const auto own = term(index);
      take(index, before, own);
      before += own;
    }
    return before;
  }

  KOKKOS_FUNCTION static void setBits(U32& shared, U32 bits) { shared |= bits; }
};

struct NothingShared {};

/// Calls work(crew, task, shared) for each task. `shared` is a Shared that the crew has to itself, with no values.
template <class Shared = NothingShared, class Work>
void forEachCrew(const Context& context, const char* label, U32 tasks, int threadsOnGpu, const Work& work) {
#ifndef TPCZIP_GPU
  if (context.kernels() == Kernels::host) {
    // Many of these tasks take less time than it takes to hand one out.
    const U32 together = greater(tasks / (16 * context.workers()), 1U);
    return forEachTask(context, label, divideUp(tasks, together), [=](U32 /*worker*/, U32 group) {
      Shared shared;
      for (U32 task = group * together; task < lesser(tasks, (group + 1) * together); ++task)
        work(Alone{}, task, shared);
    });
  }
#endif
  // These tasks are mostly barriers, which many threads of a CPU cannot pass in good time.
  constexpr int kMostThreadsOnCpu = 3;
  const int threads = kOnGpu ? teamSizeFor(threadsOnGpu) : lesser(teamSizeFor(threadsOnGpu), kMostThreadsOnCpu);
  forEachTeam(
      context, label, tasks, {threadsOnGpu, sizeof(Shared), threads}, KOKKOS_LAMBDA(const Team& team) {
        work(TeamCrew(team), static_cast<U32>(team.league_rank()), teamScratch<Shared>(team));
      });
}

}  // namespace tpczip::detail
