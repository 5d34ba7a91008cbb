#pragma once

#include "coders/method2/model/numbers.hpp"
#include "coders/method2/streams.hpp"

// What the models of attached and of unattached clusters have in common.
namespace tpczip::detail::ans::method2 {

inline constexpr int kSplitPadBit = 0;
inline constexpr int kSplitTimeBit = 1;
inline constexpr int kEdgeBit = 2;
inline constexpr int kSingleBit = 3;
inline constexpr int kKinds = 5;

template <class V>
struct Flags {
  V all = 0;

  [[nodiscard]] TPCZIP_LANE_FUNCTION V edge() const { return bitAt(all, kEdgeBit); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V single() const { return bitAt(all, kSingleBit); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V split() const { return (all & kFlagsSplit) > 0; }
  /// 0 to 3 by the splits, and 4 for a single pad or bin.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V kind() const { return lesser(all & (kFlagsSplit | kFlagSingle), kKinds - 1); }
  /// Bit `bit` as a feature.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V feature(int bit) const { return asFeature(all << (kYesBit - bit)); }
};

/// A charge as a feature.
template <class V>
TPCZIP_LANE_FUNCTION V sizeOfCharge(const V& charge) {
  return lesser(logarithm(charge), kMostFeature);
}

/// A charge's token has up to kMostKept significant bits, and the frame's other `chargeBits` follow raw. A charge with
/// still more gets a symbol from kExact on, and all its bits follow. It is the entries' `kWord`.
template <Word kWord>
struct ChargeCode {
  static constexpr int kMostKept = 4;
  static constexpr int kExact = 128;
  static constexpr int kUsual = kExact - 1;

  Magnitude size;
  int extraBits;
  int usual;

  template <class Coder>
  TPCZIP_LANE_FUNCTION explicit ChargeCode(const Coder& coder)
      : size{lesser(static_cast<int>(coder.parameters().chargeBits), int{kMostKept})},
        extraBits(static_cast<int>(coder.parameters().chargeBits) - size.kept),
        usual(kWord == qMaxWord ? coder.parameters().usual.qMax : coder.parameters().usual.qTot) {}

  /// The token less `expected`.
  template <class Coder, class V>
  [[nodiscard]] TPCZIP_LANE_FUNCTION V symbol(const Coder& coder, const V& expected) const {
    const V charge = coder[kWord];
    const V isUsual = charge == usual;
    const V fits = lowBits(charge, greater(bitLength(charge) - (size.kept + extraBits), 0)) == 0;
    return (((size.token(charge) | isUsual) - expected) & (kExact - 1)) | (~(fits | isUsual) & kExact);
  }

  /// Codes what the symbol lacks, and gives the charge.
  template <Field kField, class Coder, class V>
  TPCZIP_LANE_FUNCTION V finish(Coder& coder, const V& symbol, const V& expected) const {
    const V token = (symbol + expected) & (kExact - 1);
    const V isUsual = token == kUsual;
    const V isExact = symbol > kExact - 1;
    V found = select(isUsual, usual, size.leadingBits(token));
    if (extraBits != 0 || coder.any(isExact)) {
      const V missing = ~isUsual & size.missingBits(token);
      const V dropped = ~isExact & greater(missing - extraBits, 0);
      found = found | coder.template bits<kField>(missing - dropped, coder[kWord] >> dropped) << dropped;
    }
    coder.set(kWord, found);
    return Coder::kDecodes ? found : coder[kWord];
  }
};

using QMaxCode = ChargeCode<qMaxWord>;
using QTotCode = ChargeCode<qTotWord>;

}  // namespace tpczip::detail::ans::method2
