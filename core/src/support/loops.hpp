#pragma once

#include <optional>

#include "support/cpu.hpp"
#include "support/launcher.hpp"

// The few ways in which kernels are launched. Kernels capture plain pointers rather than Views, and copy what they
// capture before a loop: a store of bytes could alias the original, which would keep the loop from being vectorised.
namespace tpczip::detail {

using TeamPolicy = Kokkos::TeamPolicy<ExecSpace>;
using Team = TeamPolicy::member_type;
using RangePolicy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<U32>>;

inline constexpr U32 kNoIndex = 0xFFFFFFFF;

/// The `host` shape: teams of one call work(worker, task) with the best instructions. Each begins with its own range of
/// the tasks, so that it meets the same part of a frame in its cache in every stage, and then helps the others.
template <class Work>
void forEachTask(const Launcher& launcher, const char* label, U32 tasks, const Work& work) {
  if (tasks == 0) return;
  constexpr std::size_t kCacheLineWords = 32;
  const U32 workers = lesser(launcher.workers(), tasks);
  U32* const taken = launcher.zeroedScratch<U32>("takenTasks", workers * kCacheLineWords);
  const Vectors vectors = widestVectors();
  Kokkos::parallel_for(
      label, TeamPolicy(launcher.exec(), static_cast<int>(workers), 1), KOKKOS_LAMBDA(const Team& team) {
        const auto worker = static_cast<U32>(team.league_rank());
        for (U32 turn = 0; turn < workers; ++turn) {
          const U64 owner = (worker + turn) % workers;
          const auto begin = static_cast<U32>(owner * tasks / workers);
          const auto count = static_cast<U32>((owner + 1) * tasks / workers) - begin;
          U32* const counter = taken + owner * kCacheLineWords;
          while (Kokkos::atomic_load(counter) < count) {
            const U32 rank = Kokkos::atomic_fetch_add(counter, 1U);
            if (rank >= count) break;
            runVectorised(vectors, [&] {
              const Work local = work;
              local(worker, begin + rank);
            });
          }
        }
      });
}

struct TeamShape {
  int threadsOnGpu;
  std::size_t scratchBytes = 0;
};

/// The `team` shape: calls work(team) for each of `teams` teams.
template <class Work>
void forEachTeam(const Launcher& launcher, const char* label, U32 teams, TeamShape shape, const Work& work) {
  if (teams == 0) return;
  TeamPolicy policy(launcher.exec(), static_cast<int>(teams), launcher.teamSize(shape.threadsOnGpu));
  if (shape.scratchBytes != 0) policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratchBytes + 2 * alignof(U64)));
  Kokkos::parallel_for(label, policy, work);
}

/// The whole of a team's scratch memory, as one object.
template <class T>
KOKKOS_INLINE_FUNCTION T& teamScratch(const Team& team) {
  static_assert(alignof(T) <= 2 * alignof(U64));
  return *static_cast<T*>(team.team_scratch(0).get_shmem_aligned(sizeof(T), alignof(T)));
}

/// Spreads the indices below `count` over the team, neighbours to neighbouring threads. Does not wait for the others.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void acrossTeam(const Team& team, U32 count, const Body& body) {
  const auto stride = static_cast<U32>(team.team_size());
  if (!kOnGpu && stride == 1) {
    for (U32 index = 0; index < count; ++index) body(index);
    return;
  }
  for (auto index = static_cast<U32>(team.team_rank()); index < count; index += stride) body(index);
}

/// Calls work(begin, end) as tasks, for pieces that cover the indices below `count`.
template <class Work>
void forEachPiece(const Launcher& launcher, const char* label, U32 count, const Work& work) {
  const U32 size = clamped(count / (16 * launcher.workers()), 64U, 32768U) / 64 * 64;
  forEachTask(
      launcher, label, divideUp(count, size),
      KOKKOS_LAMBDA(U32 /*worker*/, U32 piece) { work(piece * size, lesser(count, (piece + 1) * size)); });
}

/// Calls body(index) for each index below `count`, in no order.
template <class Body>
void forEach(const Launcher& launcher, const char* label, U32 count, const Body& body) {
  if (launcher.teams()) {
    Kokkos::parallel_for(label, RangePolicy(launcher.exec(), 0, count), body);
    return;
  }
  forEachPiece(
      launcher, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        TPCZIP_INDEPENDENT
        for (std::size_t index = begin; index < end; ++index) body(index);
      });
}

/// The sum modulo 2^64 of term(index). Waits for it.
template <class Term>
U64 sumOver(const Launcher& launcher, const char* label, U32 count, const Term& term) {
  if (launcher.teams()) {
    U64 total = 0;
    Kokkos::parallel_reduce(
        label, RangePolicy(launcher.exec(), 0, count), KOKKOS_LAMBDA(U32 index, U64 & sum) { sum += term(index); },
        total);
    return total;
  }
  U64* const total = launcher.zeroedScratch<U64>("sum", 1);
  forEachPiece(
      launcher, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        U64 sum = 0;
        TPCZIP_UNROLL(4)
        for (std::size_t index = begin; index < end; ++index) sum += term(index);
        Kokkos::atomic_add(total, sum);
      });
  return launcher.fetch(total);
}

/// The lowest index for which test(index) holds. Waits for it. `test` is called for every index, some of them twice.
template <class Test>
std::optional<U32> firstWhere(const Launcher& launcher, const char* label, U32 count, const Test& test) {
  U32* const first = launcher.scratch<U32>("first", 1);
  launcher.fill(first, 0xFF, sizeof(U32));
  if (launcher.teams()) {
    Kokkos::parallel_for(
        label, RangePolicy(launcher.exec(), 0, count), KOKKOS_LAMBDA(U32 index) {
          if (test(index)) Kokkos::atomic_min(first, index);
        });
  } else {
    forEachPiece(
        launcher, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
          U32 any = 0;
          TPCZIP_INDEPENDENT
          for (std::size_t index = begin; index < end; ++index) any |= static_cast<U32>(test(index));
          if (any == 0) return;
          while (!test(begin)) ++begin;
          Kokkos::atomic_min(first, static_cast<U32>(begin));
        });
  }
  const U32 found = launcher.fetch(first);
  return found == kNoIndex ? std::nullopt : std::optional(found);
}

}  // namespace tpczip::detail
