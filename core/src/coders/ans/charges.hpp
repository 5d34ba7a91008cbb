#pragma once

#include "coders/ans/lanes.hpp"
#include "coders/ans/tokens.hpp"

// What the models of attached and of unattached clusters have in common.
namespace tpczip::detail::ans {

/// 0 plain, 1 split one way, 2 split both ways, 3 single.
KOKKOS_FORCEINLINE_FUNCTION U32 flagClass(U32 flags) {
  return (flags & kFlagSingle) != 0 ? 3 : (flags & 1) + (flags >> 1 & 1);
}

KOKKOS_FORCEINLINE_FUNCTION U32 splitClass(U32 flags) { return lesser(flags & kFlagsSplit, 1U); }

/// A charge's token has four significant bits, and `extra` more follow raw. A charge with still more, such as the cap
/// of a truncation, gets a token from kExact on, and all its bits follow.
struct ChargeCode {
  using Size = Magnitude<4, 16>;
  static constexpr U32 kExact = 128;

  U32 extra;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 token(U32 charge) const {
    const U32 dropped = greater(excessBits<4, 16>(charge), extra) - extra;
    return Size::token(charge) + ((charge >> dropped << dropped) != charge ? kExact : 0);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rawBits(U32 token) const {
    return lesser(Size::missingBits(token % kExact), extra + (token & kExact));
  }

  template <Field kField, class Coder, class ChargeOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<Coder::kWidth> finish(Coder& coder, const Lanes<Coder::kWidth>& tokens,
                                                          const ChargeOf& chargeOf) const {
    const auto dropped = [&](auto l) { return Size::missingBits(tokens[l] % kExact) - rawBits(tokens[l]); };
    auto charges = lanesOf<Coder::kWidth>([&](auto l) { return Size::value(tokens[l] % kExact, 0) & 0xFFFF; });
    // With the usual truncation, most steps have no raw bits in any lane.
    if (extra == 0 && bitsOfAny(tokens) < kExact) return charges;
    const auto raw = coder.template bits<kField>([&](auto l) { return rawBits(tokens[l]); },
                                                 [&](auto l) { return chargeOf(l) >> dropped(l); });
    eachLane<Coder::kWidth>([&](auto l) { charges[l] |= raw[l] << dropped(l); });
    return charges;
  }
};

template <U32 kWidth>
struct Charges {
  Lanes<kWidth> qMaxTokens, qMax, qTot;
};

/// The ratio of qTot to qMax follows from the widths, and the difference of their tokens is its logarithm.
template <Field kQMax, Field kQTot, class Coder, class ContextOf>
KOKKOS_FORCEINLINE_FUNCTION Charges<Coder::kWidth> codeCharges(Coder& coder, ChargeCode code, const Entries& entries,
                                                               const Lanes<Coder::kWidth>& sigmaPad,
                                                               const Lanes<Coder::kWidth>& sigmaTime,
                                                               const ContextOf& qMaxContext) {
  constexpr U32 kRatioOffset = 16;
  const auto qMaxOf = [&](auto l) { return entries[l].qMax(); };
  const auto qTotOf = [&](auto l) { return entries[l].qTot(); };
  const auto qMaxTokens = coder.template symbol<kQMax>(qMaxContext, [&](auto l) { return code.token(qMaxOf(l)); });
  const auto expected = [&](auto l) { return qMaxTokens[l] % ChargeCode::kExact - kRatioOffset; };
  const auto ratios = coder.template symbol<kQTot>(
      [&](auto l) { return lesser(sigmaPad[l] / 4, 9U) * 9 + clamped(sigmaTime[l] / 4, 2U, 10U) - 2; },
      [&](auto l) { return (code.token(qTotOf(l)) - expected(l)) % kAlphabet; });
  const auto qTotTokens = lanesOf<Coder::kWidth>([&](auto l) { return (ratios[l] + expected(l)) % kAlphabet; });
  return {qMaxTokens, code.finish<kQMax>(coder, qMaxTokens, qMaxOf), code.finish<kQTot>(coder, qTotTokens, qTotOf)};
}

}  // namespace tpczip::detail::ans
