#pragma once

#include <cstddef>
#include <cstdint>

namespace tpczip::detail {

/// XXH3, 64 bits, no seed.
std::uint64_t hashBytes(const void* bytes, std::size_t size);

}  // namespace tpczip::detail
