#pragma once

#include <cstdint>

#include "tpczip/spaces.hpp"

namespace tpczip::perf {

/// A source and a target of `length` u32 each, in the same kind of memory as frames.
struct Streams {
  Bytes<DeviceSpace> from;
  Bytes<DeviceSpace> to;

  explicit Streams(std::uint64_t length) {
    from.allocate(ExecSpace(), length * sizeof(std::uint32_t));
    to.allocate(ExecSpace(), length * sizeof(std::uint32_t));
    // Pages that were never written would all be read from one page of zeros.
    Kokkos::deep_copy(from.view, 1);
  }
};

}  // namespace tpczip::perf
