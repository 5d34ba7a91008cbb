#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "tpczip/header.hpp"

namespace tpczip::detail {

/// The share of each column in `coded`, by name, with the tables and lane ends under "overhead". They add up to its
/// size. Columns that share a symbol count under the first of them.
std::map<std::string, std::uint64_t> ansBytesByColumn(const FrameHeader& header, std::span<const std::uint8_t> coded);

}  // namespace tpczip::detail
