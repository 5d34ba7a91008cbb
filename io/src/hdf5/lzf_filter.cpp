#include "hdf5/lzf_filter.hpp"

#include <cerrno>
#include <limits>

extern "C" {
#include <lzf.h>
}

#include "hdf5/handle.hpp"

namespace tpczip::detail {
namespace {

constexpr H5Z_filter_t kLzfFilter = 32000;
constexpr std::size_t kLzfLargestRatio = 88;  // Three bytes can stand for 264.

thread_local bool lzfChunksMayBeShort = false;

std::size_t applyLzf(unsigned flags, std::size_t nParameters, const unsigned* parameters, std::size_t size,
                     std::size_t* capacity, void** bytes) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || size == 0) return 0;
  // h5py records no size for values of variable length.
  const std::size_t chunkBytes = nParameters < 3 ? 0 : parameters[2];
  const std::size_t least = lzfChunksMayBeShort ? 1 : chunkBytes;
  const std::size_t most = std::min<std::size_t>(size * kLzfLargestRatio, std::numeric_limits<unsigned>::max());
  for (std::size_t room = std::clamp(chunkBytes, size, most);; room = std::min(2 * room, most)) {
    void* const out = H5allocate_memory(room, false);
    if (out == nullptr) return 0;
    const std::size_t expanded = lzf_decompress(*bytes, static_cast<unsigned>(size), out, static_cast<unsigned>(room));
    if (expanded != 0) {
      H5free_memory(std::exchange(*bytes, out));
      *capacity = room;
      return expanded < least ? 0 : expanded;
    }
    const bool needsRoom = errno == E2BIG && room < most;
    H5free_memory(out);
    if (!needsRoom) return 0;
  }
}

}  // namespace

void registerLzfFilter() {
  if (H5Zfilter_avail(kLzfFilter) > 0) return;
  const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, kLzfFilter, 1, 1, "lzf", nullptr, nullptr, applyLzf};
  checked(H5Zregister(&filter));
}

void allowShortLzfChunks(bool allows) { lzfChunksMayBeShort = allows; }

}  // namespace tpczip::detail
