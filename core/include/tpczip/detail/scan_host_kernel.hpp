#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tpczip/detail/scan_job.hpp"
#include "tpczip/detail/scan_tiles.hpp"

// The loops are so short that counting would be half of their work.
#if defined(__GNUC__) && !defined(__CUDACC__)
#define TPCZIP_SCAN_UNROLL _Pragma("GCC unroll 8")
#else
#define TPCZIP_SCAN_UNROLL
#endif

namespace tpczip::detail {

/// The scan for a CPU, with one thread to a tile. Elements whose prefix is known go from the map straight to the
/// consumer. Only those that still depend on an unfinished tile wait in scratch memory.
template <class Job>
struct HostScanKernel {
  using Value = typename Job::Value;
  using Item = typename Job::Item;
  using Payload = typename Job::Payload;
  using Flags = typename Job::Flags;

  /// Stays in the L2 cache, yet is long enough for the prefetchers, and to hide the cost of a look-back.
  static constexpr std::size_t kTileBytes = std::size_t{256} << 10;
  static constexpr int kMaxTileSize = static_cast<int>(std::max<std::size_t>(kTileBytes / Job::kItemBytes, 1));
  static constexpr int kScratchLevel = 1;

  struct Stash {
    Value* values;
    Payload* payloads;
    Flags* flags;
  };

  /// The waiting elements at the start of a tile.
  struct Waiting {
    int count;
    Value aggregate;
  };

  Job job;
  ScanTiles<Value> tiles;
  int tileSize;

  [[nodiscard]] KOKKOS_FUNCTION int payloadCount() const { return Job::kHasPayload ? tileSize : 1; }
  [[nodiscard]] KOKKOS_FUNCTION int flagGroups() const { return tileSize / Flags::kItems + 1; }
  [[nodiscard]] std::size_t scratchSize() const {
    return scratchBytes<Value>(tileSize) + scratchBytes<Payload>(payloadCount()) + scratchBytes<Flags>(flagGroups());
  }

  KOKKOS_FUNCTION void operator()(const ScanTeam& team) const {
    const Stash stash{takeScratch<Value>(team, kScratchLevel, tileSize),
                      takeScratch<Payload>(team, kScratchLevel, payloadCount()),
                      takeScratch<Flags>(team, kScratchLevel, flagGroups())};
    for (std::uint64_t tile = tiles.claim(); tile < tiles.count(); tile = tiles.claim()) scanTile(tile, stash);
  }

  KOKKOS_FUNCTION void scanTile(std::uint64_t tile, const Stash& stash) const {
    const std::uint64_t first = tile * tileSize;
    const int length = job.tileLength(first, tileSize);
    LookBack<Value> lookBack{job.op.identity(), tile};
    if (tiles.advance(job.op, lookBack)) {
      tiles.publish(tile, kTilePrefix, scanDirectly(first, length, lookBack.carry));
      return;
    }

    Item head{};
    const int fixedStart = job.stepsToFixedStart(first, length);
    const Waiting waiting = stashUpToHead(first, fixedStart, stash, head);
    const bool segmentStarts = waiting.count < length;
    if (segmentStarts) {
      // Nothing from a segment's start on depends on earlier tiles, so no later tile looks back past this one.
      int done = waiting.count;
      Value running = job.op.identity();
      if (done < fixedStart) running = job.store(first + done++, running, head);
      tiles.publish(tile, kTilePrefix, scanDirectly(first + done, length - done, running));
      if (waiting.count == 0) return;
    } else {
      tiles.publish(tile, kTileAggregate, waiting.aggregate);
    }
    while (!tiles.advance(job.op, lookBack)) letOthersRun();
    if (!segmentStarts) tiles.publish(tile, kTilePrefix, job.op(lookBack.carry, waiting.aggregate));
    scanStash(first, waiting.count, lookBack.carry, stash);
  }

  // The three loops work on a copy of the job: the consumer's stores cannot alias that, so it stays in registers.

  [[nodiscard]] KOKKOS_FUNCTION Value scanDirectly(std::uint64_t first, int length, Value running) const {
    const Job local = job;
    while (length > 0) {
      if (local.stepsToFixedStart(first, 1) == 0) running = local.op.identity();
      const int steps = 1 + local.stepsToFixedStart(first + 1, length - 1);
      TPCZIP_SCAN_UNROLL
      for (int at = 0; at < steps; ++at) {
        const Item item = local.load(first + at);
        running = local.store(first + at, item.head ? local.op.identity() : running, item);
      }
      first += steps;
      length -= steps;
    }
    return running;
  }

  /// Stops after `limit` elements, or at one with a head flag, which it leaves in `head`.
  KOKKOS_FUNCTION Waiting stashUpToHead(std::uint64_t first, int limit, const Stash stash, Item& head) const {
    const Job local = job;
    Value aggregate = local.op.identity();
    [[maybe_unused]] Flags flags;
    TPCZIP_SCAN_UNROLL
    for (int at = 0; at < limit; ++at) {
      const Item item = local.load(first + at);
      if (item.head) {
        head = item;
        return {at, aggregate};
      }
      aggregate = local.op(aggregate, item.value);
      stash.values[at] = item.value;
      if constexpr (Job::kHasPayload) stash.payloads[at] = item.payload;
      if constexpr (Job::kFlagCount > 0) {
        if (at % Flags::kItems == 0) flags = {};
        flags.set(at % Flags::kItems, item.flags);
        stash.flags[at / Flags::kItems] = flags;
      }
    }
    return {limit, aggregate};
  }

  KOKKOS_FUNCTION void scanStash(std::uint64_t first, int length, Value running, const Stash stash) const {
    const Job local = job;
    TPCZIP_SCAN_UNROLL
    for (int at = 0; at < length; ++at) {
      Item item{stash.values[at]};
      if constexpr (Job::kHasPayload) item.payload = stash.payloads[at];
      if constexpr (Job::kFlagCount > 0) item.flags = stash.flags[at / Flags::kItems].get(at % Flags::kItems);
      running = local.store(first + at, running, item);
    }
  }
};

/// Returns where the total will be.
template <class Job>
const typename Job::Value* launchHostScan(const std::string& label, const ExecSpace& exec, const Job& job,
                                          ScanState& state, const ScanOptions& options) {
  using Kernel = HostScanKernel<Job>;
  const int tileSize =
      options.itemsPerThread == 0 ? Kernel::kMaxTileSize : std::min(options.itemsPerThread, Kernel::kMaxTileSize);
  const Kernel kernel{job, {exec, state, job.count, tileSize}, tileSize};
  ScanPolicy policy(exec, kernel.tiles.teams(exec, 1), 1);
  Kokkos::parallel_for(label, policy.set_scratch_size(Kernel::kScratchLevel, Kokkos::PerTeam(kernel.scratchSize())),
                       kernel);
  return kernel.tiles.total();
}

}  // namespace tpczip::detail

#undef TPCZIP_SCAN_UNROLL
