#pragma once

#include <array>
#include <bit>

#include "coders/ans/fields.hpp"
#include "execution/context.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail::ans {

static_assert(std::endian::native == std::endian::little, "the coded bytes are read and written as native words");

enum class Method : U8 { raw, coded };

/// The start of a frame's bytes. The checksum of all that is before it ends them.
struct Prologue {
  Method method;
  U8 extraChargeBits;
  RowOrder rowOrder;
  U8 differences;
  U32 tracks;
  U32 attached;
  U32 unattached;
  U32 tableBytes;
  std::array<U32, kFields> fieldBytes;  ///< For statistics alone.
};

static_assert(sizeof(Prologue) == 20 + 4 * kFields);
inline constexpr std::size_t kChecksumBytes = sizeof(U64);

/// The size of a frame with this much content, which is filled up with zeros to whole words of the checksum.
inline std::size_t sealedSize(std::size_t content) { return (divideUp(content, kChecksumBytes) + 1) * kChecksumBytes; }

/// With the method and the counts filled in.
Prologue prologueOf(const FrameHeader& header, Method method);

/// Throws unless the checksum is right and the counts are the header's.
Prologue checkedPrologue(const Context& context, const FrameHeader& header, UnmanagedView<const U8> bytes);

/// Fills the last bytes of a frame with the checksum of the others.
void writeChecksum(const Context& context, UnmanagedView<U8> bytes);

/// The size of a frame with Method::raw.
std::size_t rawSize(const FrameHeader& header);

inline void requireIntact(bool holds, const std::string& cause) {
  if (!holds) failData("ans: " + cause);
}

}  // namespace tpczip::detail::ans
