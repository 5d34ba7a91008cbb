#pragma once

#include <utility>

#include "execution/loops.hpp"
#include "execution/word_vectors.hpp"

// The steps of the `host` kernels that move words between lanes, which a compiler does not find by itself. A function
// that calls them must not be forced inline, or GCC leaves them out when it flattens a task.
namespace tpczip::detail {

/// No step reads or writes more than this many words past the end of its arrays.
inline constexpr std::size_t kMostLanes = 16;

/// One word at a time, where there are no vectors. It defines what Words must do.
struct PlainWords {
  static constexpr std::size_t kLanes = 1;

  /// Takes kLanes quads, and puts their first words side by side, and so on, `stride` apart.
  template <class QuadAt>
  KOKKOS_FORCEINLINE_FUNCTION static void split(const QuadAt& quadAt, U32* to, std::size_t stride) {
    for (std::size_t word = 0; word < 4; ++word) to[word * stride] = quadAt(0)[word];
  }
  /// The reverse.
  template <class QuadAt>
  KOKKOS_FORCEINLINE_FUNCTION static void join(const U32* from, std::size_t stride, const QuadAt& quadAt) {
    for (std::size_t word = 0; word < 4; ++word) quadAt(0)[word] = from[word * stride];
  }
  // The same, for quads that follow each other.
  KOKKOS_FORCEINLINE_FUNCTION static void splitRun(const U32* quads, U32* to, std::size_t stride) {
    split([&](std::size_t) { return quads; }, to, stride);
  }
  KOKKOS_FORCEINLINE_FUNCTION static void joinRun(const U32* from, std::size_t stride, U32* quads) {
    join(from, stride, [&](std::size_t) { return quads; });
  }

  /// Replaces each word by the sum of those up to it.
  KOKKOS_FORCEINLINE_FUNCTION static void sumInPlace(U32* words, std::size_t count) {
    for (std::size_t at = 1; at < count; ++at) words[at] += words[at - 1];
  }

  /// A bit for each of kLanes words that is below `limit`. The two must be less than 2^31 apart, modulo 2^32.
  KOKKOS_FORCEINLINE_FUNCTION static U32 below(const U32* words, U32 limit) { return (*words - limit) >> 31; }
  /// Writes first + lane for each bit of `lanes`, and gives their number.
  KOKKOS_FORCEINLINE_FUNCTION static U32 list(U32 lanes, U32 first, U32* to) {
    *to = first;
    return lanes;
  }
};

#ifdef TPCZIP_HAS_SHUFFLES

template <std::size_t kCount>
struct Words : WordVector<kCount> {
  static constexpr std::size_t kLanes = kCount;
  using Ops = WordVector<kLanes>;
  using Vector = typename Ops::Type;

  using Unaligned __attribute__((aligned(4))) = Vector;

  static void load(Vector& words, const U32* from) { words = *reinterpret_cast<const Unaligned*>(from); }
  static void store(U32* to, const Vector& words) { *reinterpret_cast<Unaligned*>(to) = words; }

  /// Lane k of `to` gets lane kSource(k) of a and b, which are counted as one.
  template <auto kSource>
  static void shuffle(Vector& to, const Vector& a, const Vector& b) {
    shuffleLanes<kSource>(to, a, b, std::make_index_sequence<kLanes>());
  }

  template <class QuadAt>
  static void split(const QuadAt& quadAt, U32* to, std::size_t stride) {
    Vector rows[4];
    TPCZIP_UNROLL(4)
    for (std::size_t row = 0; row < 4; ++row)
      Ops::loadQuads(rows[row], [&](std::size_t at) { return quadAt(at + row); });
    mixTwice<zipped<4>>(rows);
    for (std::size_t row = 0; row < 4; ++row) store(to + row * stride, rows[row]);
  }

  template <class QuadAt>
  static void join(const U32* from, std::size_t stride, const QuadAt& quadAt) {
    Vector rows[4];
    for (std::size_t row = 0; row < 4; ++row) load(rows[row], from + row * stride);
    mixTwice<zipped<4>>(rows);
    TPCZIP_UNROLL(4)
    for (std::size_t row = 0; row < 4; ++row)
      Ops::storeQuads(rows[row], [&](std::size_t at) { return quadAt(at + row); });
  }

  // Only AVX-512 mixes two whole vectors in one instruction.
  static void splitRun(const U32* quads, U32* to, std::size_t stride) {
    if constexpr (kLanes < 16) return split([&](std::size_t at) { return quads + 4 * at; }, to, stride);
    Vector rows[4];
    for (std::size_t row = 0; row < 4; ++row) load(rows[row], quads + row * kLanes);
    mixTwice<unzipped>(rows, 1);
    for (std::size_t row = 0; row < 4; ++row) store(to + row * stride, rows[row]);
  }

  static void joinRun(const U32* from, std::size_t stride, U32* quads) {
    if constexpr (kLanes < 16) return join(from, stride, [&](std::size_t at) { return quads + 4 * at; });
    Vector rows[4];
    for (std::size_t row = 0; row < 4; ++row) load(rows[row], from + row * stride);
    mixTwice<zipped<kLanes>>(rows);
    for (std::size_t row = 0; row < 4; ++row) store(quads + row * kLanes, rows[row]);
  }

  static void sumInPlace(U32* words, std::size_t count) {
    Vector carry{};
    for (std::size_t at = 0; at < count; at += kLanes) {
      Vector sums;
      load(sums, words + at);
      addEarlier<1>(sums);
      store(words + at, sums + carry);
      shuffle<lastLane>(sums, sums, sums);
      carry += sums;
    }
  }

  static U32 below(const U32* words, U32 limit) {
    Vector values;
    load(values, words);
    return Ops::signs(values - limit);
  }

  static U32 list(U32 lanes, U32 first, U32* to) {
    Ops::list(lanes, first, to);
    return static_cast<U32>(std::popcount(lanes));
  }

 private:
  template <auto kSource, std::size_t... lane>
  static void shuffleLanes(Vector& to, const Vector& a, const Vector& b, std::index_sequence<lane...> /*lanes*/) {
    to = __builtin_shufflevector(a, b, kSource(lane)...);
  }

  // These give the sources of two vectors' lanes.
  template <std::size_t kGroup>
  static constexpr std::size_t zipped(std::size_t lane) {
    return lane % 2 * kLanes + lane % kLanes / kGroup * kGroup + lane / kLanes * (kGroup / 2) + lane % kGroup / 2;
  }
  static constexpr std::size_t unzipped(std::size_t lane) { return lane % kLanes * 2 + lane / kLanes; }
  template <auto kSource>
  static constexpr std::size_t ofSecond(std::size_t lane) {
    return kSource(kLanes + lane);
  }

  /// Each round mixes the rows that are `apart`, and puts the two results 3 - apart from each other.
  template <auto kSource>
  static void mixTwice(Vector (&rows)[4], std::size_t apart = 2) {
    for (int round = 0; round < 2; ++round) {
      Vector mixed[4];
      for (std::size_t pair = 0; pair < 2; ++pair) {
        const std::size_t first = pair * (3 - apart);
        shuffle<kSource>(mixed[pair * apart], rows[first], rows[first + apart]);
        shuffle<ofSecond<kSource>>(mixed[pair * apart + 3 - apart], rows[first], rows[first + apart]);
      }
      for (std::size_t row = 0; row < 4; ++row) rows[row] = mixed[row];
    }
  }

  static constexpr std::size_t lastLane(std::size_t /*lane*/) { return kLanes - 1; }
  template <std::size_t kStep>
  static constexpr std::size_t earlier(std::size_t lane) {
    return kLanes + lane - kStep;
  }

  template <std::size_t kStep>
  static void addEarlier(Vector& sums) {
    Vector moved;
    shuffle<earlier<kStep>>(moved, Vector{}, sums);
    sums += moved;
    if constexpr (2 * kStep < kLanes) addEarlier<2 * kStep>(sums);
  }
};

using BaselineWords = Words<4>;
#else
using BaselineWords = PlainWords;
#endif

/// As forEachTask, but calls work.run<W>(worker, task) with the widest Words that the processor has.
template <class Work>
void forEachTaskWithWords(const Context& context, const char* label, U32 tasks, const Work& work) {
#if defined(TPCZIP_HAS_SHUFFLES) && defined(TPCZIP_CHOOSE_VECTORS)
  if (const Vectors vectors = widestVectors(); vectors != Vectors::baseline) {
    return forEachPlainTask(context, label, tasks, [=](U32 worker, U32 task) {
      vectors == Vectors::avx512 ? runWithAvx512([&] { Work(work).template run<Words<16>>(worker, task); })
                                 : runWithAvx2([&] { Work(work).template run<Words<8>>(worker, task); });
    });
  }
#endif
  forEachPlainTask(
      context, label, tasks,
      KOKKOS_LAMBDA(U32 worker, U32 task) { Work(work).template run<BaselineWords>(worker, task); });
}

}  // namespace tpczip::detail
