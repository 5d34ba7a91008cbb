#pragma once

#include "sort/order.hpp"
#include "vectors/widths.hpp"

namespace tpczip::detail {

/// Sorts words, of which the first `sorted` are in order already. It may change 2 * kMostLanes words more. Now and then
/// it calls meanwhile().
template <class Meanwhile>
KOKKOS_FORCEINLINE_FUNCTION void sortWords(PlainVectors /*width*/, U32* words, U32 count, U32 /*sorted*/,
                                           const Meanwhile& /*meanwhile*/) {
  sortAlone(words, count, Ascending{});
}

#ifndef TPCZIP_GPU

/// Bitonic networks within two vectors. A stage compares each word with the one whose number differs by the bits of a
/// mask. The first vector holds the earlier word of each comparison, so a stage is two shuffles, a minimum and a
/// maximum.
template <class W>
class VectorPair {
 public:
  explicit VectorPair(const U32* words) { W::loadWords(a_, words), W::loadWords(b_, words + kLanes); }

  void store(U32* words) const { W::storeWords(words, a_), W::storeWords(words + kLanes, b_); }

  /// The words must rise and then fall, if they are taken as a ring.
  void merge() {
    W::order(a_, b_);
    finish<kLanes, kLanes / 2>();
    arrange<1, kLanes>();
  }

  void sort() {
    W::order(a_, b_);
    sortFrom<4>();
    arrange<1, kLanes>();
  }

 private:
  using Vector = typename W::Words;
  static constexpr std::size_t kLanes = W::kLanes;

  /// Where a word lies for the stage of kFrom, that is to lie at kFirst + lane for that of kTo.
  template <std::size_t kFrom, std::size_t kTo, std::size_t kFirst>
  static constexpr std::size_t source(std::size_t lane) {
    constexpr std::size_t kOldBit = std::bit_floor(kFrom);
    constexpr std::size_t kNewBit = std::bit_floor(kTo);
    const std::size_t word = (2 * lane - lane % kNewBit) ^ (kFirst == 0 ? 0 : kTo);
    const std::size_t earlier = lesser(word, word ^ kFrom);
    return (earlier == word ? 0 : kLanes) + (earlier + earlier % kOldBit) / 2;
  }

  template <std::size_t kFrom, std::size_t kTo>
  void arrange() {
    Vector first;
    W::template shuffle<source<kFrom, kTo, 0>>(first, a_, b_);
    W::template shuffle<source<kFrom, kTo, kLanes>>(b_, a_, b_);
    a_ = first;
  }

  /// The stage of kMask, and the rest of its merge.
  template <std::size_t kLast, std::size_t kMask>
  void finish() {
    arrange<kLast, kMask>();
    W::order(a_, b_);
    if constexpr (kMask > 1) finish<kMask, (kMask + 1) / (kMask % 2 + 1) / 2>();
  }

  template <std::size_t kSize>
  void sortFrom() {
    finish<1, kSize - 1>();
    if constexpr (kSize < 2 * kLanes) sortFrom<2 * kSize>();
  }

  Vector a_;
  Vector b_;
};

template <std::size_t kLanes>
constexpr std::size_t reversedLane(std::size_t lane) {
  return kLanes - 1 - lane;
}

/// The stages of `distance` and of half that, with one load and store for both.
template <class W>
void compareTwice(U32* words, std::size_t begin, std::size_t end, std::size_t distance) {
  const std::size_t near = distance / 2;
  for (std::size_t group = begin; group + near < end; group += 2 * distance) {
    for (std::size_t at = group; at < group + near; at += W::kLanes) {
      typename W::Words quarters[4];
      if (at + 3 * near < end) [[likely]] {
        for (std::size_t k = 0; k < 4; ++k) W::loadWords(quarters[k], words + at + k * near);
        W::order(quarters[0], quarters[2]), W::order(quarters[1], quarters[3]);
        W::order(quarters[0], quarters[1]), W::order(quarters[2], quarters[3]);
        for (std::size_t k = 0; k < 4; ++k) W::storeWords(words + at + k * near, quarters[k]);
        continue;
      }
      for (const std::size_t later : {at + distance, at + near}) {
        if (later >= end) continue;
        W::loadWords(quarters[0], words + at), W::loadWords(quarters[1], words + later);
        W::order(quarters[0], quarters[1]);
        W::storeWords(words + at, quarters[0]), W::storeWords(words + later, quarters[1]);
      }
    }
  }
}

/// A bitonic network, which has no branch to mispredict. Every comparison puts the lesser word first, so those with
/// words past the end are left out.
template <class W, class Meanwhile>
void sortWords(W /*width*/, U32* words, U32 count, U32 sorted, const Meanwhile& meanwhile) {
  constexpr std::size_t kLanes = W::kLanes;
  using Vector = typename W::Words;
  constexpr std::size_t kPair = 2 * kLanes;
  for (std::size_t at = 0; at < kPair; ++at) words[count + at] = ~U32{0};
  const std::size_t padded = divideUp<std::size_t>(count, kPair) * kPair;
  for (std::size_t first = sorted / kPair * kPair; first < padded; first += kPair) {
    meanwhile();
    VectorPair<W> pair(words + first);
    pair.sort();
    pair.store(words + first);
  }
  for (std::size_t half = kPair; half < padded; half *= 2) {
    const std::size_t begin = sorted & -(2 * half);
    const std::size_t end = lesser(padded, (padded + half - 1) & -(2 * half));
    const auto compareAll = [&](std::size_t distance, std::size_t mask, auto isMirrored) {
      for (std::size_t later = begin + distance; later < end; later = (later + kPair) | distance) {
        TPCZIP_UNROLL(2)
        for (std::size_t at = 0; at < kPair; at += kLanes) {
          Vector a;
          Vector b;
          W::loadWords(a, words + ((later + at) ^ mask));
          W::loadWords(b, words + later + at);
          // The later vectors stay reversed. They all do, and a ring is as good backward.
          if constexpr (isMirrored) W::template shuffle<reversedLane<kLanes>>(b, b, b);
          W::order(a, b);
          W::storeWords(words + ((later + at) ^ mask), a);
          W::storeWords(words + later + at, b);
        }
      }
    };
    compareAll(half, 2 * half - kLanes, std::true_type{});
    std::size_t distance = half / 2;
    for (; distance >= 2 * kPair; distance /= 4) compareTwice<W>(words, begin, end, distance);
    if (distance >= kPair) compareAll(distance, distance, std::false_type{});
    for (std::size_t first = begin; first < end; first += kPair) {
      meanwhile();
      VectorPair<W> pair(words + first);
      pair.merge();
      pair.store(words + first);
    }
  }
}

#endif

}  // namespace tpczip::detail
