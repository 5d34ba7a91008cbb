#pragma once

#include "coders/method2/fields.hpp"
#include "execution/context.hpp"
#include "frame/field_views.hpp"

namespace tpczip::detail::ans::method2 {

inline constexpr U32 kChargeSamples = 1024;

struct ChargeSurvey {
  U32 bits;  ///< The fewest significant bits that hold nearly all charges but the usual ones and the caps.
  UsualCharges usual;
};

/// Goes by a sample of the charges themselves, since they may have been truncated before they came here.
/// `sample` has room for both charges of kChargeSamples clusters.
ChargeSurvey surveyCharges(const Context& context, const FieldViews& attached, const FieldViews& unattached,
                           UnmanagedView<U16> sample);

}  // namespace tpczip::detail::ans::method2
