#pragma once

#include <string_view>

namespace tpczip::detail {

/// The order in which io lists frames: `tf2` comes before `tf10`. Its own header would bring HDF5 along.
bool naturallyBefore(std::string_view left, std::string_view right);

}  // namespace tpczip::detail
