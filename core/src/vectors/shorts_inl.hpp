// A part of width_inl.hpp: arithmetic on 16 bits, and moves between it and the columns.

struct ShortOperations {
  using Shorts = VectorOf<U16>::Type;
  using SignedShorts = VectorOf<I16>::Type;

#define TPCZIP_OPERATION(name, result) \
  static void name(Shorts& to, const Shorts& a, const Shorts& b) { assign(to, result); }
  TPCZIP_OPERATION(lowProduct, hn::Mul(as<U16>(a), as<U16>(b)))
  TPCZIP_OPERATION(highProduct, hn::MulHigh(as<U16>(a), as<U16>(b)))
  TPCZIP_OPERATION(signedHighProduct, hn::MulHigh(as<I16>(a), as<I16>(b)))
  TPCZIP_OPERATION(isLess, SignedShorts(a) < SignedShorts(b))
  TPCZIP_OPERATION(isEqual, a == b)
  TPCZIP_OPERATION(least, hn::Min(as<I16>(a), as<I16>(b)))
  TPCZIP_OPERATION(most, hn::Max(as<I16>(a), as<I16>(b)))
#if HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64
  TPCZIP_OPERATION(shiftLeft, hn::Shl(as<U16>(a), as<U16>(b)))
  TPCZIP_OPERATION(shiftRight, hn::Shr(as<U16>(a), as<U16>(b)))
#else
  // Without an instruction of its own, Highway cannot shift by all 16 bits.
  TPCZIP_OPERATION(shiftLeft, hn::Mul(as<U16>(a), powerOfTwo(b)))
#if HWY_TARGET == HWY_AVX2
  TPCZIP_OPERATION(shiftRight,
                   hn::OddEven(as<U16>(hn::Shr(as<U32>(a), oddOf(b))), as<U16>(hn::Shr(evenOf(a), evenOf(b)))))
#else
  TPCZIP_OPERATION(shiftRight,
                   hn::Or(hn::MulHigh(as<U16>(a), powerOfTwo(16 - b)), hn::And(as<U16>(a), as<U16>(b == 0))))
#endif
#endif
#undef TPCZIP_OPERATION

  static void fill(Shorts& to, U16 value) { to = Shorts{} + value; }
  static void fillPairs(Shorts& to, U32 pair) { assign(to, hn::Set(Full<U32>(), pair)); }

  /// The exponent's bias leaves -2 in the six bits that are kept, but for 0.
  static void logarithm(Shorts& to, const Shorts& a) {
    const auto even = hn::ConvertTo(Full<float>(), as<I32>(evenOf(a)));
    const auto odd = hn::ConvertTo(Full<float>(), as<I32>(oddOf(a)));
    assign(to, hn::OddEven(as<U16>(hn::ShiftLeft<3>(as<U32>(odd))), as<U16>(hn::ShiftRight<13>(as<U32>(even)))));
    to = (to + (2 << 10)) & ~Shorts(a == 0);
  }

  static void load(Shorts& to, const U8* entries) {
    assign(to, hn::PromoteTo(Full<U16>(), hn::LoadU(Bytes(), entries)));
  }
  static void store(U8* entries, const Shorts& a) { hn::StoreU(hn::TruncateTo(Bytes(), as<U16>(a)), Bytes(), entries); }
  static void load(Shorts& to, const U16* entries) { to = *reinterpret_cast<const Unaligned*>(entries); }
  static void store(U16* entries, const Shorts& a) { *reinterpret_cast<Unaligned*>(entries) = a; }

  static void loadHalves(Shorts& low, Shorts& high, const U32* entries) {
    const auto first = as<U16>(hn::LoadU(Full<U32>(), entries));
    const auto second = as<U16>(hn::LoadU(Full<U32>(), entries + hn::Lanes(Full<U32>())));
    assign(low, hn::ConcatEven(Full<U16>(), second, first));
    assign(high, hn::ConcatOdd(Full<U16>(), second, first));
  }
  static void storeHalves(U32* entries, const Shorts& low, const Shorts& high) {
    hn::StoreInterleaved2(as<U16>(low), as<U16>(high), Full<U16>(), reinterpret_cast<U16*>(entries));
  }

  /// Turns 16 rows of 8 shorts into 8 rows of 16.
  static void transposeSixteen(const U16* from, std::size_t fromStride, U16* to, std::size_t toStride) {
    using D = hn::CappedTag<U16, 16>;
    for (std::size_t first = 0; first < 16; first += hn::Lanes(D())) {
      hn::Vec<D> rows[8];
      TPCZIP_UNROLL(8)
      for (std::size_t row = 0; row < 8; ++row)
        rows[row] = loadBlocks(D(), [&](std::size_t block) { return from + (first + 8 * block + row) * fromStride; });
      for (int round = 0; round < 3; ++round) {
        hn::Vec<D> mixed[8];
        for (std::size_t row = 0; row < 4; ++row) {
          mixed[2 * row] = hn::InterleaveLower(D(), rows[row], rows[row + 4]);
          mixed[2 * row + 1] = hn::InterleaveUpper(D(), rows[row], rows[row + 4]);
        }
        for (std::size_t row = 0; row < 8; ++row) rows[row] = mixed[row];
      }
      for (std::size_t row = 0; row < 8; ++row) hn::StoreU(rows[row], D(), to + first + row * toStride);
    }
  }

 private:
  using Bytes = hn::Rebind<U8, Full<U16>>;
  /// Unlike Highway's stores, these cannot alias pointers and counters, which so stay in registers.
  using Unaligned __attribute__((aligned(2))) = Shorts;

  HWY_INLINE static hn::Vec<Full<U32>> evenOf(const Shorts& a) {
    return hn::And(as<U32>(a), hn::Set(Full<U32>(), 0xFFFF));
  }
  HWY_INLINE static hn::Vec<Full<U32>> oddOf(const Shorts& a) { return hn::ShiftRight<16>(as<U32>(a)); }

  /// Each byte looks up its own bit, or one of the zeros after the eight.
  HWY_INLINE static hn::Vec<Full<U16>> powerOfTwo(const Shorts& bits) {
    alignas(16) static constexpr U8 kBits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    const auto indices = hn::Min(as<U8>(bits + (bits << 8) - (8 << 8)), hn::Set(Full<U8>(), 8));
    return as<U16>(hn::TableLookupBytes(hn::LoadDup128(Full<U8>(), kBits), indices));
  }
};
