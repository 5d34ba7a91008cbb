#include <gtest/gtest.h>

#include <array>
#include <random>

#include "vectors/pack.hpp"
#include "vectors/widths.hpp"

#ifndef TPCZIP_GPU

namespace tpczip::detail {
namespace {

constexpr std::size_t kNumbers = 32;
using Numbers = std::array<U16, kNumbers>;
using Results = std::array<Numbers, 17>;

/// The operations that each width has in a form of its own.
template <class V>
Results resultsOf(const Numbers& first, const Numbers& second, const Numbers& shifts) {
  Results results;
  std::array<U32, kNumbers> words;
  std::array<U8, kNumbers> bytes;
  for (std::size_t at = 0; at < kNumbers; ++at) words[at] = first[at] | U32{second[at]} << 16;
  const auto table = words;
  for (std::size_t at = 0; at < kNumbers; at += V::kCount) {
    const V a = V::from(&first[at]);
    const V b = V::from(&second[at]);
    const V bits = V::from(&shifts[at]);
    V halves[2];
    V::split(&words[at], halves[0], halves[1]);
    V::join(b, a, &words[at]);
    V found[2];
    V::lookUp(table.data(), b & int{kNumbers - 1}, found[0], found[1]);
    b.storeAt(&bytes[at]);
    V joined[2];
    for (std::size_t lane = 0; lane < V::kCount; ++lane)
      joined[0][lane] = static_cast<U16>(words[at + lane]), joined[1][lane] = static_cast<U16>(words[at + lane] >> 16);
    const V all[] = {a * b,        highProduct(a, b),  scaled(a, b), a < b,     a == b,
                     lesser(a, b), greater(a, b),      a << bits,    a >> bits, logarithm(a),
                     halves[0],    halves[1],          found[0],     found[1],  joined[0],
                     joined[1],    V::from(&bytes[at])};
    for (std::size_t operation = 0; operation < results.size(); ++operation)
      all[operation].storeAt(&results[operation][at]);
  }
  return results;
}

TEST(Vectors, EveryWidthGivesWhatASingleLaneGives) {
  std::mt19937 random(1);
  for (U32 start = 0; start < 1 << 16; start += kNumbers) {
    Numbers first;
    Numbers second;
    Numbers shifts;
    for (std::size_t at = 0; at < kNumbers; ++at) {
      first[at] = static_cast<U16>(start + at);
      second[at] = random() % 8 == 0 ? first[at] : static_cast<U16>(random());
      shifts[at] = static_cast<U16>(random() % 17);
    }
    const Results expected = resultsOf<PackOf<PlainVectors, 1>>(first, second, shifts);
    for (int bits = 128; bits <= widestVectorBits(); bits *= 2) {
      Results results;
      withVectors(bits, [&]<class W>(W) { results = resultsOf<PackOf<W, kNumbers>>(first, second, shifts); });
      for (std::size_t at = 0; at < results.size(); ++at)
        ASSERT_EQ(results[at], expected[at]) << bits << " bits, operation " << at;
    }
  }
}

}  // namespace
}  // namespace tpczip::detail

#endif
