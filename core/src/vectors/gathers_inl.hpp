// A part of width_inl.hpp: each lane reads a table, or some lanes take their turns in a stream of shorts.

class Vectors : public ShortOperations, public WordOperations {
  static constexpr std::size_t kShorts = sizeof(Shorts) / sizeof(U16);
  static constexpr std::size_t kBlocks = sizeof(Shorts) / 16;

 public:
  /// The entries of the even lanes, and those of the odd ones.
  struct Pairs {
    Words even, odd;
  };

  static void lookUp(Shorts& low, Shorts& high, const U32* table, const U16* indices) {
    const auto even = everySecond(Full<U32>(), table, indices);
    const auto odd = everySecond(Full<U32>(), table, indices + 1);
    assign(low, hn::OddEven(as<U16>(hn::ShiftLeft<16>(odd)), as<U16>(even)));
    assign(high, hn::OddEven(as<U16>(odd), as<U16>(hn::ShiftRight<16>(even))));
  }

  template <class Entry>
  static void lookUp(Pairs& to, const Entry* table, const U16* indices) {
    assign(to.even, everySecond(Full<U64>(), table, indices));
    assign(to.odd, everySecond(Full<U64>(), table, indices + 1));
  }
  static void firsts(Words& to, const Pairs& pairs) {
    assign(to, hn::OddEven(hn::DupEven(as<U32>(pairs.odd)), as<U32>(pairs.even)));
  }
  static void seconds(Words& to, const Pairs& pairs) {
    assign(to, hn::OddEven(as<U32>(pairs.odd), hn::DupOdd(as<U32>(pairs.even))));
  }
  static void highProductOfFirsts(Words& to, const Pairs& pairs, const Words& factors) {
    Pairs products;
    assign(products.even, hn::MulEven(as<U32>(pairs.even), as<U32>(factors)));
    assign(products.odd, hn::MulEven(as<U32>(pairs.odd), hn::DupOdd(as<U32>(factors))));
    seconds(to, products);
  }

  template <std::size_t kParts>
  static bool anyLane(const Shorts (&masks)[kParts]) {
    Shorts all{};
    for (const Shorts& mask : masks) all |= mask;
    return !hn::AllFalse(Full<U8>(), hn::MaskFromVec(as<U8>(all)));
  }
  /// The bits of each block are where `firstBitOf` says, which for vectors of one block is in order.
  template <std::size_t kParts>
  static U32 lanesOf(const Shorts (&masks)[kParts]) {
    if constexpr (kParts == 1) return maskBits(Full<U16>(), hn::MaskFromVec(as<U16>(masks[0])));
    alignas(16) static constexpr U8 kEvenBytesFirst[16] = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
    U32 lanes = 0;
    for (std::size_t at = 0; at + 1 < kParts; at += 2) {
      const auto mixed = as<U8>(masks[at] >> 8 | masks[at + 1] << 8);
      const auto bytes = hn::TableLookupBytes(mixed, hn::LoadDup128(Full<U8>(), kEvenBytesFirst));
      lanes |= maskBits(Full<U8>(), hn::MaskFromVec(bytes)) << (at * kShorts);
    }
    return lanes;
  }
  template <std::size_t kParts>
  static U32 lanesOf(const Mask (&masks)[kParts]) {
    U32 lanes = 0;
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) lanes |= lanesOfOne(masks[at]) << (at * kShorts / 2);
    return lanes;
  }

  /// The lanes of `masks` take the next shorts in their order. Gives their number. It may read one for each lane.
  template <std::size_t kParts>
  TPCZIP_MORE_INSTRUCTIONS static U32 take(const U16* stream, const Shorts (&masks)[kParts], Shorts (&to)[kParts]) {
    const U32 lanes = lanesOf(masks);
#if HWY_TARGET == HWY_AVX3
    __m512i next = _mm512_loadu_si512(stream);
    asm("" : "+v"(next));  // Expanding from memory is slow on AMD's processors.
    to[0] = Shorts(_mm512_mask_expand_epi16(__m512i(to[0]), lanes, next));
#else
    TPCZIP_UNROLL(4)
    for (std::size_t at = 0; at < kParts; ++at) {
      const auto next = loadBlocks(Full<U16>(), [&](std::size_t block) {
        U32 earlier = 0;
        TPCZIP_UNROLL(4)
        for (std::size_t other = 0; other < at * kBlocks + block; ++other) earlier |= 0xFFU << firstBitOf(other);
        return stream + std::popcount(lanes & earlier);
      });
      const auto shuffles = loadBlocks(Full<U16>(), [&](std::size_t block) {
        return kShortShuffles<true>[lanes >> firstBitOf(at * kBlocks + block) & 0xFF].data();
      });
      assign(to[at], hn::Or(hn::TableLookupBytesOr0(next, shuffles), as<U16>(to[at] & ~masks[at])));
    }
#endif
    return static_cast<U32>(std::popcount(lanes));
  }

  /// Writes the low halves of the words outside `kept` before `cursor`, and moves that back. It may change 8 more.
  template <std::size_t kParts>
  TPCZIP_MORE_INSTRUCTIONS static void putLowHalves(const Words (&words)[kParts], const Mask (&kept)[kParts],
                                                    U16*& cursor) {
#if HWY_TARGET == HWY_AVX3
    const U32 lanes = ~lanesOf(kept);
    const int count = std::popcount(lanes);
    const auto halves = hn::ConcatEven(Full<U16>(), as<U16>(words[1]), as<U16>(words[0]));
    cursor -= count;
    _mm512_mask_storeu_epi16(cursor, (U64{1} << count) - 1, _mm512_maskz_compress_epi16(lanes, halves.raw));
#else
    const hn::Full128<U16> eight;
    TPCZIP_UNROLL(4)
    for (std::size_t end = kParts; end != 0; end -= 8 / kLanes) {
#if HWY_TARGET == HWY_AVX2
      const auto halves = hn::TruncateTo(eight, as<U32>(words[end - 1]));
      const U32 lanes = lanesOfOne(kept[end - 1]);
#else
      const auto halves = hn::ConcatEven(eight, as<U16>(words[end - 1]), as<U16>(words[end - 2]));
      const U32 lanes = lanesOfOne(kept[end - 1]) * 16 + lanesOfOne(kept[end - 2]);
#endif
      cursor -= 8;
      hn::StoreU(hn::TableLookupBytesOr0(halves, hn::Load(eight, kShortShuffles<false>[lanes].data())), eight, cursor);
      cursor += std::popcount(U64{lanes});
    }
#endif
  }

 private:
  /// Two vectors' blocks take turns, since moving them into order would be slow.
  static constexpr std::size_t firstBitOf(std::size_t block) {
    return 8 * (kBlocks == 1 ? block : block % kBlocks * 2 + block / kBlocks);
  }

  /// The entries for every second index, in kCount lanes. A gather is no faster, and on many processors far slower.
  template <class D, class Entry, std::size_t kCount = hn::MaxLanes(D())>
  HWY_INLINE static hn::Vec<D> everySecond(D d, const Entry* table, const U16* indices) {
    using T = hn::TFromD<D>;
    if constexpr (kBlocksIn<D> > 2) {
      const hn::Half<D> half;
      return hn::Combine(d, everySecond(half, table, indices + kCount), everySecond(half, table, indices));
    } else if constexpr (kCount == 1) {
      return hn::Set(d, std::bit_cast<T>(table[*indices]));
    } else if constexpr (kBlocksIn<D> == 1) {
      return hn::InsertLane(everySecond<D, Entry, kCount - 1>(d, table, indices), kCount - 1,
                            std::bit_cast<T>(table[indices[2 * (kCount - 1)]]));
    } else {
      const auto even = everySecond<D, Entry, kCount / 2>(d, table, indices);
      const auto odd = everySecond<D, Entry, kCount / 2>(d, table, indices + kCount);
      if constexpr (kCount * sizeof(T) == 32) return hn::OddEvenBlocks(odd, even);
      const hn::Repartition<std::conditional_t<kCount * sizeof(T) == 16, U64, U32>, D> groups;
      return hn::BitCast(d, hn::OddEven(hn::BitCast(groups, odd), hn::BitCast(groups, even)));
    }
  }
};
