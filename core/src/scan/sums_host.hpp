#pragma once

#include <numeric>
#include <utility>

#include "execution/cpu.hpp"
#include "execution/integers.hpp"
#include "execution/vectors.hpp"
#include "tpczip/scan.hpp"
#include "vectors/widths.hpp"

namespace tpczip::detail {

/// The sum of plain integers in vectors. A thread adds up its next tile while it writes the sums of the one before, so
/// memory is read and written at once, as in a copy.
template <class T>
struct HostSumKernel {
  static constexpr std::size_t kInLine = 64 / sizeof(T);
  /// Two tiles stay in the L2 cache.
  static constexpr std::size_t kTileSize = (std::size_t{64} << 10) / sizeof(T);
  /// From here on the sums would not stay in any cache, so they are stored past it, which saves reading their lines.
  static constexpr std::size_t kLeastStreamed = (std::size_t{8} << 20) / sizeof(T);

  const T* from;
  T* to;
  std::size_t count;
  ScanTiles<T> tiles;
  int vectorBits = widestVectorBits();

  void operator()(const ScanTeam& /*team*/) const {
    U64 tile = tiles.claim();
    T aggregate = std::accumulate(from + begin(tile), from + begin(tile + 1), T{0});
    while (tile < tiles.count()) {
      tiles.publish(tile, kTileAggregate, aggregate);
      LookBack<T> lookBack{0, tile};
      while (!tiles.advance(ScanSum<T>{}, lookBack)) letOthersRun();
      tiles.publish(tile, kTilePrefix, lookBack.carry + aggregate);
      const U64 next = tiles.claim();
      withVectors(vectorBits, [&]<class W>(W /*vectors*/) {
        aggregate = count < kLeastStreamed ? writeAndAddUp<W, false>(tile, lookBack.carry, next)
                                           : writeAndAddUp<W, true>(tile, lookBack.carry, next);
      });
      tile = next;
    }
    hwy::FlushStream();
  }

  [[nodiscard]] std::size_t begin(U64 tile) const { return lesser<std::size_t>(tile * kTileSize, count); }

  /// Writes the sums of `tile`, and gives the aggregate of `next`, which is no longer.
  template <class W, bool kStreams>
  [[nodiscard]] T writeAndAddUp(U64 tile, T carry, U64 next) const {
    const T* in = from + begin(tile);
    T* out = to + begin(tile);
    const T* const end = from + begin(tile + 1);
    const T* ahead = from + begin(next);
    const T* const aheadEnd = from + begin(next + 1);
    const auto writeOne = [&] { *out++ = std::exchange(carry, carry + *in++); };
    while (in != end && reinterpret_cast<std::uintptr_t>(out) % 64 != 0) writeOne();
    typename W::template RunningSum<T> running(carry);
    T sums[kInLine] = {};
    for (; in + kInLine <= end; in += kInLine, out += kInLine) {
      if (ahead + kInLine <= aheadEnd) {
        prefetch(ahead + 32 * kInLine);
        forExactly<kInLine>(0, [&](std::size_t at) { sums[at] += ahead[at]; });
        ahead += kInLine;
      }
      TPCZIP_UNROLL(4)
      for (std::size_t at = 0; at < kInLine; at += running.kLanes)
        running.template writeExclusive<kStreams>(in + at, out + at);
    }
    for (carry = running.total(); in != end;) writeOne();
    return std::accumulate(ahead, aheadEnd, std::accumulate(sums, sums + kInLine, T{0}));
  }
};

/// Returns where the total will be.
template <class T>
const T* sumOnHost(const ExecSpace& exec, const DeviceView<const T>& from, const DeviceView<T>& to, ScanState& state) {
  using Kernel = HostSumKernel<T>;
  const Kernel kernel{from.data(), to.data(), from.size(), {exec, state, from.size(), Kernel::kTileSize}};
  Kokkos::parallel_for("tpczip::exclusiveSum", ScanPolicy(exec, kernel.tiles.teams(exec, 1), 1), kernel);
  return kernel.tiles.total();
}

}  // namespace tpczip::detail
