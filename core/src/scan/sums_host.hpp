#pragma once

#include <numeric>
#include <utility>

#include "execution/cpu.hpp"
#include "execution/integers.hpp"
#include "execution/intrinsics.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

/// The sum of plain integers with AVX2. A thread adds up its next tile while it writes the sums of the one before, so
/// memory is read and written at once, as in a copy.
template <class T>
struct HostSumKernel {
  using Vector __attribute__((vector_size(32))) = T;
  static constexpr std::size_t kInVector = sizeof(Vector) / sizeof(T);
  static constexpr std::size_t kInLine = 64 / sizeof(T);
  /// Two tiles stay in the L2 cache.
  static constexpr std::size_t kTileSize = (std::size_t{64} << 10) / sizeof(T);
  /// From here on the sums would not stay in any cache, so they are stored past it, which saves reading their lines.
  static constexpr std::size_t kLeastStreamed = (std::size_t{8} << 20) / sizeof(T);

  const T* from;
  T* to;
  std::size_t count;
  ScanTiles<T> tiles;

  void operator()(const ScanTeam& /*team*/) const {
    U64 tile = tiles.claim();
    T aggregate = std::accumulate(from + begin(tile), from + begin(tile + 1), T{0});
    while (tile < tiles.count()) {
      tiles.publish(tile, kTileAggregate, aggregate);
      LookBack<T> lookBack{0, tile};
      while (!tiles.advance(ScanSum<T>{}, lookBack)) letOthersRun();
      tiles.publish(tile, kTilePrefix, lookBack.carry + aggregate);
      const U64 next = tiles.claim();
      aggregate = count < kLeastStreamed ? writeAndAddUp<false>(tile, lookBack.carry, next)
                                         : writeAndAddUp<true>(tile, lookBack.carry, next);
      tile = next;
    }
    _mm_sfence();
  }

  [[nodiscard]] std::size_t begin(U64 tile) const { return lesser<std::size_t>(tile * kTileSize, count); }

  [[gnu::target("avx2")]] static Vector load(const T* values) {
    return Vector(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(values)));
  }

  /// Writes the sums of `tile`, and gives the aggregate of `next`, which is no longer.
  template <bool kStreams>
  [[nodiscard, gnu::target("avx2")]] T writeAndAddUp(U64 tile, T carry, U64 next) const {
    const T* in = from + begin(tile);
    T* out = to + begin(tile);
    const T* const end = from + begin(tile + 1);
    const T* ahead = from + begin(next);
    const T* const aheadEnd = from + begin(next + 1);
    const auto writeOne = [&] { *out++ = std::exchange(carry, carry + *in++); };
    while (in != end && reinterpret_cast<std::uintptr_t>(out) % 64 != 0) writeOne();
    Vector carries = Vector{} + carry;
    Vector sums{};
    for (; in + kInLine <= end; in += kInLine, out += kInLine) {
      if (ahead + kInLine <= aheadEnd) {
        prefetch(ahead + 32 * kInLine);
        for (std::size_t at = 0; at < kInLine; at += kInVector) sums += load(ahead + at);
        ahead += kInLine;
      }
      for (std::size_t at = 0; at < kInLine; at += kInVector) {
        const Vector values = load(in + at);
        // Each half of the vector is summed on its own, and the upper one then takes the lower one's total.
        Vector inclusive = values + Vector(_mm256_slli_si256(__m256i(values), 8));
        if constexpr (sizeof(T) == 4) inclusive += Vector(_mm256_slli_si256(__m256i(inclusive), 4));
        const __m256i totals = _mm256_shuffle_epi32(__m256i(inclusive), sizeof(T) == 4 ? 0xFF : 0xEE);
        const __m256i swapped = _mm256_permute4x64_epi64(totals, 0x4E);
        inclusive += Vector(_mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xF0));
        const auto exclusive = __m256i(carries + (inclusive - values));
        kStreams ? _mm256_stream_si256(reinterpret_cast<__m256i*>(out + at), exclusive)
                 : _mm256_store_si256(reinterpret_cast<__m256i*>(out + at), exclusive);
        carries += Vector(totals) + Vector(swapped);
      }
    }
    for (carry = carries[0]; in != end;) writeOne();
    T aggregate = std::accumulate(ahead, aheadEnd, T{0});
    for (std::size_t at = 0; at < kInVector; ++at) aggregate += sums[at];
    return aggregate;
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
