#pragma once

#include <bit>
#include <optional>
#include <type_traits>

#include "execution/context.hpp"
#include "execution/cpu.hpp"
#include "vectors/widths.hpp"

// Kernels have two shapes, which run on every back end, call the same functions for each cluster, and give the same
// bytes. In the `host` shape, the default on a CPU, a worker (a team of one) takes tasks from a counter, and keeps a
// row or a batch of tracks in its cache and its vector lanes. In the `team` shape, the default on a GPU, teams of at
// least 32 threads share tiles through scratch memory. A stage that differs much between them has NAME_host.hpp
// and NAME_team.hpp. The others are written once, over these loops or over a crew (crews.hpp).
//
// These are the few ways in which kernels are launched. None waits. A `host` kernel copies what it captures before a
// loop: a store of bytes could alias the original, which would keep the loop from being vectorised.
namespace tpczip::detail {

using TeamPolicy = Kokkos::TeamPolicy<ExecSpace, PassedAsArgument>;
using Team = TeamPolicy::member_type;
using RangePolicy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<U32>, PassedAsArgument>;

/// The `host` shape: teams of one call work(worker, task). Each begins with its own range of the tasks, so that it
/// meets the same part of a frame in its cache in every stage, and then helps the others.
template <class Work>
void forEachPlainTask(const Context& context, const char* label, U32 tasks, const Work& work) {
  if (tasks == 0) return;
  context.noteTeamsOf(1);
  const U32 workers = lesser(context.workers(), tasks);
  const UnmanagedView<U32> taken = context.takenTasks();
  context.fill(taken, 0);
  Kokkos::parallel_for(
      label, TeamPolicy(context.exec(), static_cast<int>(workers), 1), KOKKOS_LAMBDA(const Team& team) {
        const auto worker = static_cast<U32>(team.league_rank());
        for (U32 turn = 0; turn < workers; ++turn) {
          const U64 owner = (worker + turn) % workers;
          const auto begin = static_cast<U32>(owner * tasks / workers);
          const auto count = static_cast<U32>((owner + 1) * tasks / workers) - begin;
          U32* const counter = &taken(owner * Context::kCacheLineWords);
          while (Kokkos::atomic_load(counter) < count) {
            const U32 rank = Kokkos::atomic_fetch_add(counter, 1U);
            if (rank >= count) break;
            work(worker, begin + rank);
          }
        }
      });
}

/// The same, with the best instructions that the processor has.
template <class Work>
void forEachTask(const Context& context, const char* label, U32 tasks, const Work& work) {
  const int bits = widestVectorBits();
  forEachPlainTask(
      context, label, tasks, KOKKOS_LAMBDA(U32 worker, U32 task) {
        withVectors(bits, [&](auto /*vectors*/) {
          const Work local = work;
          local(worker, task);
        });
      });
}

/// As forEachTask, but calls work.run<W>(worker, task) with the widest vectors.
template <class Work>
void forEachTaskWithVectors(const Context& context, const char* label, U32 tasks, const Work& work) {
  const int bits = widestVectorBits();
  forEachPlainTask(
      context, label, tasks, KOKKOS_LAMBDA(U32 worker, U32 task) {
        withVectors(bits, [&](auto vectors) { Work(work).template run<decltype(vectors)>(worker, task); });
      });
}

struct TeamNeeds {
  int threadsOnGpu;  ///< At most. No kernel depends on it, nor on the width of a warp.
  std::size_t scratchBytes = 0;
  int threads = teamSizeFor(threadsOnGpu);
};

/// The `team` shape: calls work(team) for each of `teams` teams.
template <class Work>
void forEachTeam(const Context& context, const char* label, U32 teams, TeamNeeds needs, const Work& work) {
  if (teams == 0) return;
  context.noteTeamsOf(needs.threadsOnGpu);
  const auto policyFor = [&](int threads) {
    TeamPolicy policy(context.exec(), static_cast<int>(teams), threads);
    if (needs.scratchBytes != 0) policy.set_scratch_size(0, Kokkos::PerTeam(needs.scratchBytes + 2 * alignof(U64)));
    return policy;
  };
  int threads = needs.threads;
  if constexpr (kOnGpu) {
    // CUDA's team scan needs a power of two.
    const auto most = static_cast<U32>(policyFor(1).team_size_max(work, Kokkos::ParallelForTag{}));
    threads = lesser(threads, static_cast<int>(std::bit_floor(most)));
  }
  Kokkos::parallel_for(label, policyFor(threads), work);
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
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  for (auto index = static_cast<U32>(team.team_rank()); index < count; index += stride) body(index);
}

/// Calls work(begin, end) as tasks, for pieces that cover the indices below `count`.
template <class Work>
void forEachPiece(const Context& context, const char* label, U32 count, const Work& work) {
  const U32 size = clamped(count / (16 * context.workers()), 64U, 32768U) / 64 * 64;
  forEachTask(
      context, label, divideUp(count, size),
      KOKKOS_LAMBDA(U32 /*worker*/, U32 piece) { work(piece * size, lesser(count, (piece + 1) * size)); });
}

/// Calls body(index) for each index below `count`, in no order.
template <class Body>
void forEach(const Context& context, const char* label, U32 count, const Body& body) {
  if (context.kernels() == Kernels::team) {
    Kokkos::parallel_for(label, RangePolicy(context.exec(), 0, count), body);
    return;
  }
  forEachPiece(
      context, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        TPCZIP_INDEPENDENT
        for (std::size_t index = begin; index < end; ++index) body(index);
      });
}

/// The sum modulo 2^64 of term(index).
template <class Term>
Scalar sumOver(const Context& context, const char* label, U32 count, const Term& term) {
  Scalar total = context.newScalar();
  if (context.kernels() == Kernels::team) {
    Kokkos::parallel_reduce(
        label, RangePolicy(context.exec(), 0, count), KOKKOS_LAMBDA(U32 index, U64 & sum) { sum += term(index); },
        total);
    return total;
  }
  forEachPiece(
      context, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        U64 sum = 0;
        TPCZIP_UNROLL(4)
        for (std::size_t index = begin; index < end; ++index) sum += term(index);
        Kokkos::atomic_add(&total(), sum);
      });
  return total;
}

/// The largest term(index), or 0.
template <class Term>
Scalar maxOver(const Context& context, const char* label, U32 count, const Term& term) {
  Scalar largest = context.newScalar();
  Kokkos::parallel_reduce(
      label, RangePolicy(context.exec(), 0, count),
      KOKKOS_LAMBDA(U32 index, U64 & most) { most = greater<U64>(most, term(index)); },
      Kokkos::Max<U64, DeviceSpace>(largest));
  return largest;
}

/// The lowest index for which test(index) holds, in the form that `foundIndex` reads. `test` is called for every index,
/// some of them twice. It may answer with a number as narrow as its data, which saves widening them.
template <class Test>
Scalar firstWhere(const Context& context, const char* label, U32 count, const Test& test) {
  if (context.kernels() == Kernels::team) {
    return maxOver(context, label, count, KOKKOS_LAMBDA(U32 index) { return test(index) ? kNoIndex - index : 0; });
  }
  Scalar first = context.newScalar();
  forEachPiece(
      context, label, count, KOKKOS_LAMBDA(std::size_t begin, std::size_t end) {
        using Answer = decltype(test(begin));
        std::conditional_t<std::is_same_v<Answer, bool>, U32, Answer> any = 0;
        TPCZIP_INDEPENDENT
        for (std::size_t index = begin; index < end; ++index) any |= static_cast<decltype(any)>(test(index));
        if (any == 0) return;
        while (!test(begin)) ++begin;
        Kokkos::atomic_max(&first(), U64{kNoIndex - begin});
      });
  return first;
}

/// Waits for what `firstWhere` found.
inline std::optional<U32> foundIndex(const Context& context, const Scalar& first) {
  const auto value = static_cast<U32>(context.valueOf(first));
  return value == 0 ? std::nullopt : std::optional(kNoIndex - value);
}

}  // namespace tpczip::detail
