#pragma once

#include <cstring>

#include "coders/method2/lanes/plain.hpp"
#include "coders/method2/tables.hpp"
#include "execution/loops.hpp"

// On a CPU these are loops, which are not worth the time to compile at every call.
#ifdef TPCZIP_GPU
#define TPCZIP_TEAM_STEP KOKKOS_FORCEINLINE_FUNCTION
#else
#define TPCZIP_TEAM_STEP [[gnu::noinline]]
#endif

namespace tpczip::detail::ans::method2 {

/// A block's lanes spread over a team: one to a thread on a GPU, and as many as it takes in a CPU's smaller teams.
/// Every thread of the team must make the same calls.
class TeamLanes {
 public:
#ifdef TPCZIP_GPU
  using Numbers = Single;
#else
  using Numbers = Pack<PortableOps, 0, 1, 2, 3>;
#endif
  static constexpr U32 kMostOwn = sizeof(Numbers) / sizeof(U16);

  TPCZIP_LANE_FUNCTION explicit TeamLanes(const Team& team) : team_(&team) {}

  [[nodiscard]] TPCZIP_LANE_FUNCTION const Team& team() const { return *team_; }

  /// Calls visit(part, lane) for each of this thread's lanes.
  template <class Visit>
  TPCZIP_LANE_FUNCTION void eachOwn(const Visit& visit) const {
    const auto rank = static_cast<U32>(team_->team_rank());
    const auto size = static_cast<U32>(team_->team_size());
    if (!kOnGpu && size == 1) {
      for (U32 lane = 0; lane < kMostOwn; ++lane) visit(lane, lane);
      return;
    }
    for (U32 part = 0; part < kMostOwn && rank + part * size < kLanes; ++part) visit(part, rank + part * size);
  }

  /// A bit for each lane of the block.
  [[nodiscard]] TPCZIP_TEAM_STEP U32 ballot(const Numbers& mask) const {
    U32 lanes = 0;
#ifndef TPCZIP_GPU
    if (team_->team_size() == 1) {
      // The product brings a bit of each of four lanes side by side.
      for (U32 lane = 0; lane < kLanes; lane += 4) {
        U64 four = 0;
        std::memcpy(&four, reinterpret_cast<const U16*>(mask.parts) + lane, sizeof(four));
        lanes |= static_cast<U32>((four & 0x0001000100010001) * 0x0001000200040008 >> 48) << lane;
      }
      return lanes;
    }
#endif
    eachOwn([&](U32 part, U32 lane) { lanes |= (mask[part] & 1U) << lane; });
    // The lanes are the first 32 threads, so they share a warp, whether that has 32 or 64. Others idle on their own.
#if defined(__CUDA_ARCH__)
    return __ballot_sync(__activemask() | (team_->team_rank() < 32 ? ~0U : 0U), lanes != 0);
#elif defined(__HIP_DEVICE_COMPILE__)
    return static_cast<U32>(__ballot(lanes != 0));
#elif defined(__SYCL_DEVICE_ONLY__)
    namespace here = sycl::ext::oneapi::this_work_item;
    if (here::get_sub_group().get_max_local_range()[0] >= kLanes)
      return sycl::reduce_over_group(here::get_sub_group(), lanes, sycl::plus<U32>());
    return sycl::reduce_over_group(here::get_work_group<2>(), lanes, sycl::plus<U32>());
#else
    team_->team_reduce(Kokkos::Sum<U32>(lanes));
    return lanes;
#endif
  }

  [[nodiscard]] TPCZIP_LANE_FUNCTION bool any(const Numbers& mask) const { return ballot(mask) != 0; }

  [[nodiscard]] TPCZIP_TEAM_STEP Numbers load(const U16* row) const {
    Numbers numbers = 0;
    eachOwn([&](U32 part, U32 lane) { numbers[part] = row[lane]; });
    return numbers;
  }

  TPCZIP_TEAM_STEP void store(U16* row, const Numbers& numbers) const {
    eachOwn([&](U32 part, U32 lane) { row[lane] = numbers[part]; });
  }

  TPCZIP_TEAM_STEP static void lookUp(const U32* table, const Numbers& indices, Numbers& low, Numbers& high) {
    for (U32 part = 0; part < kMostOwn; ++part) {
      const U32 code = table[indices[part]];
      low[part] = static_cast<U16>(code);
      high[part] = static_cast<U16>(code >> 16);
    }
  }

  /// The lanes of `mask` take the next words in their order. Gives their number.
  TPCZIP_TEAM_STEP U32 takeWords(const U16* words, const Numbers& mask, Numbers& to) const {
    return eachWord(mask, [&](U32 part, U32 rank, U32 /*count*/) { to[part] = words[rank]; });
  }

  /// Teams share the counts.
  TPCZIP_LANE_FUNCTION void tally(U32* counts, const Numbers& indices) const {
    eachOwn([&](U32 part, U32 /*lane*/) { Kokkos::atomic_inc(&counts[indices[part]]); });
  }

  class Encoder;

 private:
  template <class Visit>
  TPCZIP_LANE_FUNCTION U32 eachWord(const Numbers& mask, const Visit& visit) const {
    const U32 lanes = ballot(mask);
    const auto count = static_cast<U32>(Kokkos::Experimental::popcount_builtin(lanes));
    if (!kOnGpu && team_->team_size() == 1) {
      for (U32 left = lanes, rank = 0; left != 0; left &= left - 1)
        visit(static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(left)), rank++, count);
      return count;
    }
    eachOwn([&](U32 part, U32 lane) {
      if (mask[part] != 0) visit(part, Kokkos::Experimental::popcount_builtin(lowBits(lanes, lane)), count);
    });
    return count;
  }

  const Team* team_;
};

/// The rANS states, from 2^16 to below 2^32. It writes words backward from a cursor, since a decoder meets all in
/// reverse.
class TeamLanes::Encoder {
 public:
  TPCZIP_LANE_FUNCTION explicit Encoder(const TeamLanes& lanes) : lanes_(lanes) {
    for (U32& state : states_) state = U32{1} << 16;
  }

  using Codes = SymbolCode[kMostOwn];

  [[nodiscard]] TPCZIP_LANE_FUNCTION bool any(const Numbers& mask) const { return lanes_.any(mask); }

  /// It does not depend on the states, so it can be done early. Gives the lanes whose symbol the table lacks.
  TPCZIP_TEAM_STEP static Numbers fetch(const SymbolCode* table, const Numbers& indices, Codes& codes) {
    for (U32 part = 0; part < kMostOwn; ++part) codes[part] = table[indices[part]];
    return escapesOf(codes);
  }

  /// `mayEscape` is the same for all threads.
  TPCZIP_TEAM_STEP void put(const Codes& codes, bool mayEscape, int slotBits, U16*& cursor) {
    if (mayEscape) {
      const Numbers escapes = escapesOf(codes);
      putBits(escapes & numbersOf([&](U32 part) { return codes[part].reciprocal & 0xFF; }), escapes & 8, cursor);
    }
    const auto frequency = [&](U32 part) { return codes[part].range & 0xFFFF; };
    shed(numbersOf([&](U32 part) { return states_[part] >> (32 - slotBits) >= frequency(part) ? 0xFFFF : 0; }), cursor);
    for (U32 part = 0; part < kMostOwn; ++part) {
      auto quotient = static_cast<U32>((U64{states_[part]} * codes[part].reciprocal) >> 32);
      quotient += static_cast<U32>(states_[part] - quotient * frequency(part) >= frequency(part));
      states_[part] += quotient * ((1U << slotBits) - frequency(part)) + (codes[part].range >> (32 - slotBits));
    }
  }

  TPCZIP_TEAM_STEP void putBits(const Numbers& values, const Numbers& counts, U16*& cursor) {
    shed(numbersOf([&](U32 part) { return states_[part] >> 16 >> (16 - counts[part]) != 0 ? 0xFFFF : 0; }), cursor);
    for (U32 part = 0; part < kMostOwn; ++part) states_[part] = states_[part] << counts[part] | values[part];
  }

  TPCZIP_LANE_FUNCTION void flush(U16*& cursor) {
    shed(-1, cursor);
    shed(-1, cursor);
  }

 private:
  template <class ValueOf>
  TPCZIP_LANE_FUNCTION static Numbers numbersOf(const ValueOf& valueOf) {
    Numbers numbers;
    for (U32 part = 0; part < kMostOwn; ++part) numbers[part] = static_cast<U16>(valueOf(part));
    return numbers;
  }

  TPCZIP_LANE_FUNCTION static Numbers escapesOf(const Codes& codes) {
    return numbersOf([&](U32 part) { return 0 - (codes[part].range >> SymbolCode::kEscapeBit & 1); });
  }

  TPCZIP_TEAM_STEP void shed(const Numbers& full, U16*& cursor) {
    cursor -= lanes_.eachWord(
        full, [&](U32 part, U32 rank, U32 count) { (cursor - count)[rank] = static_cast<U16>(states_[part]); });
    for (U32 part = 0; part < kMostOwn; ++part) states_[part] >>= full[part] & 16;
  }

  TeamLanes lanes_;
  U32 states_[kMostOwn];
};

}  // namespace tpczip::detail::ans::method2
