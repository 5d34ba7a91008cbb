#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tpczip/detail/scan_job.hpp"
#include "tpczip/detail/scan_threads.hpp"
#include "tpczip/detail/scan_tiles.hpp"
#include "tpczip/error.hpp"

namespace tpczip::detail {

/// The scan for a GPU, with a team to a tile.
///
/// The map and the consumer see the tile striped (thread t has elements t, t + teamSize, ...), so that their accesses
/// are coalesced. In between, the values are transposed through scratch memory, and each thread scans a block of
/// neighbours. Payloads and flags stay in the registers of the thread that mapped them.
template <class Job>
struct TeamScanKernel {
  using Value = typename Job::Value;
  using Item = typename Job::Item;
  using Flags = typename Job::Flags;

  static constexpr std::size_t kRegisterBytes = 96;
  /// Lets several teams share a multiprocessor.
  static constexpr std::size_t kScratchBytes = std::size_t{24} << 10;
  static constexpr int kMaxItems = static_cast<int>(std::clamp<std::size_t>(kRegisterBytes / Job::kItemBytes, 1, 15));

  /// A run of elements, combined from its last segment start on, if it has one.
  struct Run {
    Value value;
    bool hasStart;
    bool isPending = false;  ///< In a look-back: it starts at a tile that has published nothing yet.
  };

  struct Registers {
    Kokkos::Array<Value, kMaxItems> values;
    Kokkos::Array<typename Job::Payload, kMaxItems> payloads;
    Flags flags;
    std::uint32_t heads;
  };

  struct Scratch {
    std::uint64_t* nextTile;
    Value* values;          ///< The tile's elements, and later their exclusive prefixes.
    std::uint32_t* starts;  ///< Bit k of word t: a segment starts at element k * teamSize + t.
    ThreadScan<Run> threads;
  };

  Job job;
  ScanTiles<Value> tiles;
  int teamSize;
  int items;

  [[nodiscard]] KOKKOS_FUNCTION int tileSize() const { return teamSize * items; }
  [[nodiscard]] std::size_t scratchSize() const {
    return scratchBytes<std::uint64_t>(1) + scratchBytes<Value>(tileSize()) + scratchBytes<std::uint32_t>(teamSize) +
           ThreadScan<Run>::scratchSize(teamSize);
  }

  KOKKOS_FUNCTION void operator()(const ScanTeam& team) const {
    Scratch scratch{takeScratch<std::uint64_t>(team, 0, 1), takeScratch<Value>(team, 0, tileSize()),
                    takeScratch<std::uint32_t>(team, 0, teamSize), ThreadScan<Run>(team)};
    if (team.team_rank() == 0) *scratch.nextTile = tiles.claim();
    team.team_barrier();
    while (*scratch.nextTile < tiles.count()) scanTile(team, *scratch.nextTile, scratch);
  }

  /// Also claims the next tile.
  KOKKOS_FUNCTION void scanTile(const ScanTeam& team, std::uint64_t tile, Scratch& scratch) const {
    const int rank = team.team_rank();
    const std::uint64_t first = tile * tileSize();
    Registers mine{};
    loadStriped(rank, first, scratch, mine);
    team.team_barrier();

    const std::uint32_t starts = startsOfBlock(rank, scratch);
    const auto runs = scanRuns(reduceBlock(rank, starts, scratch), scratch);
    // A tile in which a segment starts knows its prefix at once, so no later tile looks back past it.
    if (rank == 0) tiles.publish(tile, runs.whole.hasStart ? kTilePrefix : kTileAggregate, runs.whole.value);
    const bool opensSegment = (scratch.starts[0] & 1U) != 0;
    const Run carry{tile == 0 || opensSegment ? job.op.identity() : lookBack(team, tile, scratch), false};
    if (rank == 0) {
      if (!runs.whole.hasStart) tiles.publish(tile, kTilePrefix, join(carry, runs.whole).value);
      *scratch.nextTile = tiles.claim();
    }

    scanBlock(rank, starts, join(carry, runs.before).value, scratch);
    team.team_barrier();
    // No barrier is needed after this: until the next one, each thread touches only its own stripe.
    storeStriped(rank, first, scratch, mine);
  }

  [[nodiscard]] KOKKOS_FUNCTION Run join(const Run& earlier, const Run& later) const {
    return later.hasStart ? later : Run{job.op(earlier.value, later.value), earlier.hasStart, earlier.isPending};
  }

  // The loops over registers have a fixed length, so that they unroll: a GPU cannot index its registers.

  KOKKOS_FUNCTION void loadStriped(int rank, std::uint64_t first, const Scratch& scratch, Registers& mine) const {
    const int length = job.tileLength(first, tileSize());
    for (int k = 0; k < kMaxItems; ++k) {
      const int at = k * teamSize + rank;
      if (at < length) {
        const Item item = job.load(first + at);
        scratch.values[at] = item.value;
        mine.values[k] = item.value;
        mine.payloads[k] = item.payload;
        mine.flags.set(k, item.flags);
        mine.heads |= static_cast<std::uint32_t>(item.head) << k;
      } else if (k < items) {
        scratch.values[at] = job.op.identity();
      }
    }
    scratch.starts[rank] = mine.heads | fixedStartsOfStripe(rank, first, length);
  }

  KOKKOS_FUNCTION void storeStriped(int rank, std::uint64_t first, const Scratch& scratch,
                                    const Registers& mine) const {
    const int length = job.tileLength(first, tileSize());
    for (int k = 0; k < kMaxItems; ++k) {
      const int at = k * teamSize + rank;
      if (at < length) {
        const Item item{mine.values[k], (mine.heads >> k & 1U) != 0, mine.payloads[k], mine.flags.get(k)};
        job.store(first + at, scratch.values[at], item);
      }
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t fixedStartsOfStripe(int rank, std::uint64_t first, int length) const {
    const int start = job.stepsToFixedStart(first, length);
    if (start == length) return 0;
    // Within a tile 32 bits do, and a GPU divides those far faster.
    const int period = static_cast<int>(Kokkos::min<std::uint64_t>(job.segmentLength, length));
    std::uint32_t starts = 0;
    for (int k = 0, at = rank; at < length; ++k, at += teamSize) {
      if (at >= start && (at - start) % period == 0) starts |= 1U << k;
    }
    return starts;
  }

  /// Bit k: a segment starts at element k of this thread's block.
  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t startsOfBlock(int rank, const Scratch& scratch) const {
    int word = rank * items % teamSize;
    int bit = rank * items / teamSize;
    std::uint32_t starts = 0;
    for (int k = 0; k < items; ++k) {
      starts |= (scratch.starts[word] >> bit & 1U) << k;
      if (++word == teamSize) {
        word = 0;
        ++bit;
      }
    }
    return starts;
  }

  [[nodiscard]] KOKKOS_FUNCTION Run reduceBlock(int rank, std::uint32_t starts, const Scratch& scratch) const {
    Run run{job.op.identity(), false};
    for (int k = 0; k < items; ++k) run = join(run, {scratch.values[rank * items + k], (starts >> k & 1U) != 0});
    return run;
  }

  KOKKOS_FUNCTION void scanBlock(int rank, std::uint32_t starts, Value running, const Scratch& scratch) const {
    for (int k = 0; k < items; ++k) {
      if ((starts >> k & 1U) != 0) running = job.op.identity();
      Value& slot = scratch.values[rank * items + k];
      const Value next = job.op(running, slot);
      slot = running;
      running = next;
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION typename ThreadScan<Run>::Result scanRuns(const Run& own, Scratch& scratch) const {
    return scratch.threads(own, {job.op.identity(), false},
                           [this](const Run& earlier, const Run& later) { return join(earlier, later); });
  }

  /// All before `tile`, combined. Each thread peeks at one tile of a window, and the team folds what they saw as it
  /// does its own runs: a tile that knows its prefix is a start, and so is one that must be waited for.
  [[nodiscard]] KOKKOS_FUNCTION Value lookBack(const ScanTeam& team, std::uint64_t tile, Scratch& scratch) const {
    const auto distance = static_cast<std::uint64_t>(teamSize - team.team_rank());
    Run carry{job.op.identity(), false};
    for (std::uint64_t oldest = tile; !carry.hasStart;) {
      Run seen{job.op.identity(), true};
      if (distance <= oldest) {
        const TileReport<Value> report = tiles.peek(oldest - distance);
        const bool isPending = report.status == kTileNone;
        seen = {isPending ? seen.value : report.value, report.status != kTileAggregate, isPending};
      }
      const Run window = scanRuns(seen, scratch).whole;
      if (window.isPending) {
        letOthersRun();
      } else {
        carry = join(window, carry);
        oldest -= teamSize;
      }
    }
    return carry.value;
  }
};

/// The kernel with the largest team and the most items a thread that the options and the budgets allow.
template <class Job>
TeamScanKernel<Job> shapeTeamScan(const std::string& label, const ExecSpace& exec, const Job& job,
                                  const ScanOptions& options) {
  using Kernel = TeamScanKernel<Job>;
  constexpr int kUsualTeamSize = kScanRunsOnHost ? 1 : 256;
  Kernel kernel{job, {}, options.teamSize, 1};
  const int largest = ScanPolicy(exec, 1, 1).team_size_max(kernel, Kokkos::ParallelForTag{});
  if (options.teamSize == 0) {
    kernel.teamSize = std::min(kUsualTeamSize, largest);
    while (kernel.teamSize > 1 && kernel.scratchSize() > Kernel::kScratchBytes) kernel.teamSize /= 2;
  }
  if (kernel.teamSize > largest || kernel.scratchSize() > static_cast<std::size_t>(ScanPolicy::scratch_size_max(0))) {
    throw Error(ErrorKind::badArgument, label + ": a team of " + std::to_string(kernel.teamSize) +
                                            " needs more threads or scratch memory than this back end has");
  }
  const bool chooseItems = options.itemsPerThread == 0;
  kernel.items = chooseItems ? Kernel::kMaxItems : std::min(options.itemsPerThread, Kernel::kMaxItems);
  while (kernel.items > 1 && kernel.scratchSize() > Kernel::kScratchBytes) --kernel.items;
  // With an odd number, the threads' blocks start in different banks of the scratch memory.
  if (chooseItems && kernel.items % 2 == 0) --kernel.items;
  return kernel;
}

/// Returns where the total will be.
template <class Job>
const typename Job::Value* launchTeamScan(const std::string& label, const ExecSpace& exec, const Job& job,
                                          ScanState& state, const ScanOptions& options) {
  TeamScanKernel<Job> kernel = shapeTeamScan(label, exec, job, options);
  kernel.tiles = {exec, state, job.count, kernel.tileSize()};
  ScanPolicy policy(exec, kernel.tiles.teams(exec, kernel.teamSize), kernel.teamSize);
  Kokkos::parallel_for(label, policy.set_scratch_size(0, Kokkos::PerTeam(kernel.scratchSize())), kernel);
  return kernel.tiles.total();
}

}  // namespace tpczip::detail
