#pragma once

#include <array>
#include <bit>

#include "execution/context.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail::ans {

static_assert(std::endian::native == std::endian::little, "the coded bytes are read and written as native words");

enum class Method : U8 { raw, byLane, interleaved, recoded };

/// The start of a frame's bytes. The checksum of all that is before it ends them.
struct Prologue {
  Method method;
  U8 chargeBits;  ///< Each method has its own meaning for these three.
  U8 rowOrder;
  U8 differences;
  U32 tracks;
  U32 attached;
  U32 unattached;
  U32 tableBytes;
  std::array<U32, 23> statistics;  ///< Where the bytes went. No decoder needs them.
};

static_assert(sizeof(Prologue) == 112);
inline constexpr std::size_t kChecksumBytes = sizeof(U64);

/// The size of a frame with this much content, which is filled up with zeros to whole words of the checksum.
inline std::size_t sealedSize(std::size_t content) { return (divideUp(content, kChecksumBytes) + 1) * kChecksumBytes; }

/// What the word with this index adds to the checksum. Every step is one-to-one, so a change within one word always
/// shows.
KOKKOS_FORCEINLINE_FUNCTION U64 checksumTerm(U64 word, U64 index) {
  const U64 spread = (word ^ ((index + 1) * 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
  const U64 mixed = (spread ^ (spread >> 32)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 32);
}

/// With the method and the counts filled in.
Prologue prologueOf(const FrameHeader& header, Method method);

/// Throws unless the checksum is right and the counts are the header's.
Prologue checkedPrologue(const Context& context, const FrameHeader& header, UnmanagedView<const U8> bytes);

/// Fills the last 8 bytes with the checksum of the others.
void sealWithChecksum(const Context& context, UnmanagedView<U8> bytes);

/// The size of a frame with Method::raw.
std::size_t rawSize(const FrameHeader& header);

inline void requireIntact(bool holds, const std::string& cause) {
  if (!holds) failData("ans: " + cause);
}

}  // namespace tpczip::detail::ans
