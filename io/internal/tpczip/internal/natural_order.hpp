#pragma once

#include <string_view>

namespace tpczip::detail {

/// Digit runs compare as numbers, of any length: `tf2` comes before `tf10`. Ties fall to byte order.
bool naturallyBefore(std::string_view left, std::string_view right);

}  // namespace tpczip::detail
