#pragma once

#include <cstdint>
#include <span>

namespace tpczip::jobs {

/// The order-0 entropy of the values, in bits for all of them together. Takes linear time whatever they are.
double entropyBits(std::span<const std::uint32_t> values);

}  // namespace tpczip::jobs
