#include "hdf5/lzf_filter.hpp"

#include <cstring>
#include <span>

#include "hdf5/handle.hpp"

namespace tpczip::detail {
namespace {

constexpr H5Z_filter_t kLzfFilter = 32000;
constexpr std::size_t kLzfLargestRatio = 88;  // Three bytes can stand for 264.

/// Each piece starts with a byte. Below 32, it counts the literals that follow, less one. Otherwise its top three bits
/// are a match's length less two (7: add the next byte), and its other five and one more byte the distance less one.
/// Gives the size, or 0 for a damaged stream.
std::size_t expandLzf(std::span<const std::uint8_t> in, std::span<std::uint8_t> out) {
  std::size_t size = 0;
  for (std::size_t at = 0; at < in.size();) {
    const std::size_t control = in[at++];
    if (control < 32) {
      const std::size_t literals = control + 1;
      if (literals > in.size() - at || literals > out.size() - size) return 0;
      std::memcpy(&out[size], &in[at], literals);
      at += literals;
      size += literals;
      continue;
    }
    std::size_t length = (control >> 5) + 2;
    if (length == 9 && at < in.size()) length += in[at++];
    if (at == in.size()) return 0;
    const std::size_t distance = ((control & 31) << 8) + in[at++] + 1;
    if (distance > size || length > out.size() - size) return 0;
    for (; length != 0; --length, ++size) out[size] = out[size - distance];
  }
  return size;
}

std::size_t applyLzf(unsigned flags, std::size_t nParameters, const unsigned* parameters, std::size_t size,
                     std::size_t* capacity, void** bytes) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || nParameters < 3) return 0;
  const std::size_t chunkBytes = parameters[2];
  if (chunkBytes == 0 || chunkBytes > size * kLzfLargestRatio) return 0;
  const std::size_t room = chunkBytes + 64;  // A filter before this one may have added a header or a checksum.
  auto* out = static_cast<std::uint8_t*>(H5allocate_memory(room, true));
  if (out == nullptr) return 0;
  const std::size_t expanded = expandLzf({static_cast<const std::uint8_t*>(*bytes), size}, {out, room});
  H5free_memory(std::exchange(*bytes, out));
  *capacity = room;
  return expanded < chunkBytes ? 0 : expanded;
}

}  // namespace

void registerLzfFilter() {
  if (H5Zfilter_avail(kLzfFilter) > 0) return;
  // It declines every chunk that it is asked to encode, and HDF5 then stores that chunk as it is.
  const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, kLzfFilter, 1, 1, "lzf", nullptr, nullptr, applyLzf};
  checked(H5Zregister(&filter));
}

}  // namespace tpczip::detail
