#include "coders/method2/charge_survey.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "cluster/truncation.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

/// The value that most charges have, if there is one, or else the cap. It reorders them.
U16 usualOf(std::span<U16> charges, U32 cap) {
  if (charges.empty()) return static_cast<U16>(cap);
  std::nth_element(charges.begin(), charges.begin() + charges.size() / 2, charges.end());
  const U16 median = charges[charges.size() / 2];
  return 2 * std::count(charges.begin(), charges.end(), median) > std::ssize(charges) ? median : static_cast<U16>(cap);
}

}  // namespace

ChargeSurvey surveyCharges(const Context& context, const FieldViews& attached, const FieldViews& unattached,
                           UnmanagedView<U16> sample) {
  const U64 clusters = attached.qMax.size() + unattached.qMax.size();
  const auto count = static_cast<U32>(lesser<U64>(clusters, kChargeSamples));
  Kokkos::parallel_for(
      "tpczip::ans::sampleCharges", RangePolicy(context.exec(), 0, count), KOKKOS_LAMBDA(U32 at) {
        const U64 index = at * clusters / count;
        const bool isAttached = index < attached.qMax.size();
        sample(at) = isAttached ? attached.qMax(index) : unattached.qMax(index - attached.qMax.size());
        sample(count + at) = isAttached ? attached.qTot(index) : unattached.qTot(index - attached.qMax.size());
      });
  std::vector<U16> charges(2 * count);
  context.copyToHost(charges.data(), viewAs<const U8>(slice(sample, 0, charges.size())));

  const UsualCharges usual{usualOf(std::span(charges).first(count), kMostQMax),
                           usualOf(std::span(charges).last(count), kMostQTot)};
  std::array<U32, 17> withBits{};
  for (U32 at = 0; at < charges.size(); ++at) {
    const U16 charge = charges[at];
    if (charge != 0 && charge != (at < count ? usual.qMax : usual.qTot) &&
        charge != (at < count ? kMostQMax : kMostQTot))
      ++withBits[std::bit_width(charge) - std::countr_zero(charge)];
  }
  U32 bits = 16;
  for (U32 left = count / 256; bits > 1 && withBits[bits] <= left; --bits) left -= withBits[bits];
  // Far from any usual truncation, the few charges that have more would only cost a second set of tokens.
  return {bits > 8 ? 16 : bits, usual};
}

}  // namespace tpczip::detail::ans::method2
