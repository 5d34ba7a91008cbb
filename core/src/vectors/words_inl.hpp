// A part of width_inl.hpp: arithmetic on 32 bits, and the moves between lanes that a compiler does not find by itself.

template <auto kSource, class Vector, std::size_t... lane>
HWY_INLINE Vector shuffled(const Vector& a, const Vector& b, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, kSource(lane)...);
}

/// Sums that run through consecutive vectors of T.
template <class T>
class RunningSumOf {
 public:
  static constexpr std::size_t kLanes = HWY_MAX_BYTES / sizeof(T);

  explicit RunningSumOf(T start) : carry_(Vector{} + start) {}

  [[nodiscard]] T total() const { return carry_[0]; }

  void writeInclusive(T* values) { hn::StoreU(as<T>(next(values)), Full<T>(), values); }

  /// `to` is aligned. A streamed store goes past the caches.
  template <bool kStreams>
  void writeExclusive(const T* from, T* to) {
    const auto sums = hn::Sub(as<T>(next(from)), hn::LoadU(Full<T>(), from));
    kStreams ? hn::Stream(sums, Full<T>(), to) : hn::Store(sums, Full<T>(), to);
  }

 private:
  using Vector = typename VectorOf<T>::Type;

  static constexpr std::size_t lastLane(std::size_t /*lane*/) { return kLanes - 1; }
  template <std::size_t kGroup>
  static constexpr std::size_t lastOfEvenGroup(std::size_t lane) {
    return (lane | (kGroup - 1)) & ~kGroup;
  }

  /// Each block is summed on its own, which needs only cheap shuffles. Then the odd groups take the even ones' totals.
  template <std::size_t kStep, std::size_t... lane>
  HWY_INLINE static Vector summed(const Vector& sums, std::index_sequence<lane...> lanes) {
    Vector earlier;
    if constexpr (kStep * sizeof(T) < 16) {
      assign(earlier, hn::ShiftLeftLanes<kStep>(Full<T>(), as<T>(sums)));
    } else {
      earlier = shuffled<lastOfEvenGroup<kStep>>(sums, sums, lanes) & Vector{T{0} - T{lane / kStep % 2}...};
    }
    if constexpr (2 * kStep < kLanes) return summed<2 * kStep>(sums + earlier, lanes);
    return sums + earlier;
  }

  HWY_INLINE Vector next(const T* values) {
    Vector own;
    assign(own, hn::LoadU(Full<T>(), values));
    own = summed<1>(own, std::make_index_sequence<kLanes>());
    const Vector sums = own + carry_;
    carry_ += shuffled<lastLane>(own, own, std::make_index_sequence<kLanes>());
    return sums;
  }

  Vector carry_;
};

struct WordOperations {
  using Words = VectorOf<U32>::Type;
  /// The bits of Highway's, which only code with these instructions could construct.
  using Mask = std::conditional_t<HWY_TARGET == HWY_AVX3, U16, Words>;
  template <class T>
  using RunningSum = RunningSumOf<T>;
  static constexpr std::size_t kLanes = sizeof(Words) / sizeof(U32);

  static void loadWords(Words& words, const U32* from) { words = *reinterpret_cast<const Unaligned*>(from); }
  static void storeWords(U32* to, const Words& words) { *reinterpret_cast<Unaligned*>(to) = words; }
  static void widen(Words& to, const U16* entries) {
    assign(to, hn::PromoteTo(Full<U32>(), hn::LoadU(hn::Rebind<U16, Full<U32>>(), entries)));
  }

  static U32 signs(const Words& words) { return maskBits(Full<I32>(), hn::Lt(as<I32>(words), hn::Zero(Full<I32>()))); }
  static void isBelow(Mask& to, const Words& a, const Words& b) { assign(to, hn::Lt(as<I32>(a), as<I32>(b))); }
  static void dropLowHalves(Words& words, const Mask& kept) {
    assign(words, hn::IfThenElse(asMask(kept), as<U32>(words), as<U32>(words >> 16)));
  }
  static void order(Words& a, Words& b) {
    const auto least = hn::Min(as<U32>(a), as<U32>(b));
    assign(b, hn::Max(as<U32>(a), as<U32>(b)));
    assign(a, least);
  }
  static void shortProduct(Words& to, const Words& a, const Words& b) { assign(to, hn::Mul(as<U16>(a), as<U16>(b))); }
  static void shiftWordsLeft(Words& words, const Words& bits) { assign(words, hn::Shl(as<U32>(words), as<U32>(bits))); }

  /// Lane k of `to` gets lane kSource(k) of a and b, which are counted as one.
  template <auto kSource>
  static void shuffle(Words& to, const Words& a, const Words& b) {
    to = shuffled<kSource>(a, b, std::make_index_sequence<kLanes>());
  }

  template <class QuadAt>
  static void split(const QuadAt& quadAt, U32* to, std::size_t stride) {
    Words rows[4];
    TPCZIP_UNROLL(4)
    for (std::size_t row = 0; row < 4; ++row)
      assign(rows[row], loadBlocks(Full<U32>(), [&](std::size_t block) { return quadAt(4 * block + row); }));
    mixTwice<zipped<4>>(rows);
    for (std::size_t row = 0; row < 4; ++row) storeWords(to + row * stride, rows[row]);
  }

  template <class QuadAt>
  static void join(const U32* from, std::size_t stride, const QuadAt& quadAt) {
    Words rows[4];
    for (std::size_t row = 0; row < 4; ++row) loadWords(rows[row], from + row * stride);
    mixTwice<zipped<4>>(rows);
    TPCZIP_UNROLL(4)
    for (std::size_t row = 0; row < 4; ++row)
      storeBlocks(as<U32>(rows[row]), Full<U32>(), [&](std::size_t block) { return quadAt(4 * block + row); });
  }

  // Only AVX-512 mixes two whole vectors in one instruction.
  static void splitRun(const U32* quads, U32* to, std::size_t stride) {
    if constexpr (kLanes < 16) return split([&](std::size_t at) { return quads + 4 * at; }, to, stride);
    Words rows[4];
    for (std::size_t row = 0; row < 4; ++row) loadWords(rows[row], quads + row * kLanes);
    mixTwice<unzipped>(rows, 1);
    for (std::size_t row = 0; row < 4; ++row) storeWords(to + row * stride, rows[row]);
  }

  static void joinRun(const U32* from, std::size_t stride, U32* quads) {
    if constexpr (kLanes < 16) return join(from, stride, [&](std::size_t at) { return quads + 4 * at; });
    Words rows[4];
    for (std::size_t row = 0; row < 4; ++row) loadWords(rows[row], from + row * stride);
    mixTwice<zipped<kLanes>>(rows);
    for (std::size_t row = 0; row < 4; ++row) storeWords(quads + row * kLanes, rows[row]);
  }

  static void sumInPlace(U32* words, std::size_t count) {
    RunningSum<U32> sum(0);
    for (std::size_t at = 0; at < count; at += kLanes) sum.writeInclusive(words + at);
  }

  static U32 below(const U32* words, U32 limit) {
    Words values;
    loadWords(values, words);
    return signs(values - limit);
  }

  static U32 list(U32 lanes, U32 first, U32* to) {
    const Full<U32> d;
#if HWY_TARGET == HWY_AVX3
    const U64 bits = lanes;
    const auto numbers = hn::CompressBits(hn::Iota(d, 0), reinterpret_cast<const U8*>(&bits));
#else
    // Highway's own table makes the rows' stages up to half as slow again.
    const auto numbers = hn::LoadU(d, kLaneLists[lanes].data());
#endif
    hn::StoreU(hn::Add(numbers, hn::Set(d, first)), d, to);
    return static_cast<U32>(std::popcount(lanes));
  }

 protected:
  HWY_INLINE static hn::Mask<Full<U32>> asMask(const Mask& mask) {
    return __builtin_bit_cast(hn::Mask<Full<U32>>, mask);
  }
  HWY_INLINE static U32 lanesOfOne(const Mask& mask) { return maskBits(Full<U32>(), asMask(mask)); }

 private:
  using Unaligned __attribute__((aligned(4))) = Words;

  // These give the sources of two vectors' lanes.
  template <std::size_t kGroup>
  static constexpr std::size_t zipped(std::size_t lane) {
    return lane % 2 * kLanes + lane % kLanes / kGroup * kGroup + lane / kLanes * (kGroup / 2) + lane % kGroup / 2;
  }
  static constexpr std::size_t unzipped(std::size_t lane) { return lane % kLanes * 2 + lane / kLanes; }
  template <auto kSource>
  static constexpr std::size_t ofSecond(std::size_t lane) {
    return kSource(kLanes + lane);
  }

  /// Each round mixes the rows that are `apart`, and puts the two results 3 - apart from each other.
  template <auto kSource>
  static void mixTwice(Words (&rows)[4], std::size_t apart = 2) {
    for (int round = 0; round < 2; ++round) {
      Words mixed[4];
      for (std::size_t pair = 0; pair < 2; ++pair) {
        const std::size_t first = pair * (3 - apart);
        shuffle<kSource>(mixed[pair * apart], rows[first], rows[first + apart]);
        shuffle<ofSecond<kSource>>(mixed[pair * apart + 3 - apart], rows[first], rows[first + apart]);
      }
      for (std::size_t row = 0; row < 4; ++row) rows[row] = mixed[row];
    }
  }
};
