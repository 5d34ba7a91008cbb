// Included by widths.hpp, once for each width.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

static_assert(HWY_MAX_BYTES >= 16, "tpczip needs a Highway that has 128-bit vectors for this processor");

// The instructions that tpczip uses beyond those of Highway's target.
#undef TPCZIP_MORE_INSTRUCTIONS
#if HWY_TARGET == HWY_AVX3
#define TPCZIP_MORE_INSTRUCTIONS [[gnu::target(HWY_TARGET_STR ",avx512vbmi2,bmi,bmi2")]]
#elif HWY_TARGET == HWY_AVX2
#define TPCZIP_MORE_INSTRUCTIONS [[gnu::target(HWY_TARGET_STR ",bmi,bmi2")]]
#else
#define TPCZIP_MORE_INSTRUCTIONS
#endif

HWY_BEFORE_NAMESPACE();
namespace tpczip::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Kernels hold the compiler's vectors, which have operators wherever they are used.
template <class T>
struct VectorOf {
  using Type __attribute__((vector_size(HWY_MAX_BYTES))) = T;
};
template <class T>
using Full = hn::ScalableTag<T>;

/// Any vector's bits, as Highway's vector of T.
template <class T, class Vector>
HWY_INLINE hn::Vec<Full<T>> as(const Vector& vector) {
  return __builtin_bit_cast(hn::Vec<Full<T>>, vector);
}
template <class To, class Vector>
HWY_INLINE void assign(To& to, const Vector& vector) {
  to = __builtin_bit_cast(To, vector);
}

/// A block is 128 bits of a vector.
template <class D>
inline constexpr std::size_t kBlocksIn = sizeof(hn::Vec<D>) / 16;

template <class D, class BlockAt>
HWY_INLINE hn::Vec<D> loadBlocks(D d, const BlockAt& blockAt, std::size_t first = 0) {
  if constexpr (kBlocksIn<D> == 1) {
    return hn::LoadU(d, blockAt(first));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, loadBlocks(half, blockAt, first + kBlocksIn<D> / 2), loadBlocks(half, blockAt, first));
  }
}

template <class D, class BlockAt>
HWY_INLINE void storeBlocks(hn::Vec<D> vector, D d, const BlockAt& blockAt, std::size_t first = 0) {
  if constexpr (kBlocksIn<D> == 1) {
    hn::StoreU(vector, d, blockAt(first));
  } else {
    const hn::Half<D> half;
    storeBlocks(hn::LowerHalf(half, vector), half, blockAt, first);
    storeBlocks(hn::UpperHalf(half, vector), half, blockAt, first + kBlocksIn<D> / 2);
  }
}

template <class D, class Mask>
HWY_INLINE U32 maskBits(D d, Mask mask) {
  U64 bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<U8*>(&bits));
  return static_cast<U32>(bits);
}

#include "vectors/shorts_inl.hpp"
#include "vectors/words_inl.hpp"
// It builds on both.
#include "vectors/gathers_inl.hpp"

template <class Work>
TPCZIP_MORE_INSTRUCTIONS [[gnu::noinline]] TPCZIP_FLATTEN void run(const Work& work) {
  work(Vectors{});
}

}  // namespace tpczip::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
