#pragma once

#include <cstdint>

#include "tpczip/settings.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip {

/// The operator of a plain prefix sum.
template <class T>
struct ScanSum {
  [[nodiscard]] KOKKOS_FUNCTION T identity() const { return T{}; }
  KOKKOS_FUNCTION T operator()(const T& a, const T& b) const { return static_cast<T>(a + b); }
};

struct NoPayload {};

/// What a scan's map gives when it has more to say than the element. Value and Payload are trivially copyable.
template <class Value, class Payload = NoPayload, int kFlagCount = 0>
struct ScanItem {
  Value value;
  bool head = false;                        ///< A segment starts at this element.
  Payload payload{};                        ///< Carried to the consumer as it is.
  Kokkos::Array<bool, kFlagCount> flags{};  ///< Carried to the consumer as one bit each.
};

/// The elements of a segment so far, combined.
template <class Value>
struct ScanPrefix {
  Value exclusive;  ///< Without this element: the identity at a segment's start.
  Value inclusive;  ///< With it.
};

struct ScanOptions {
  /// If not 0, a segment also starts at each multiple of this.
  std::uint64_t segmentLength = 0;
  /// Threads that share a tile. 0 chooses: 1 on a CPU.
  int teamSize = 0;
  /// 0 takes as many as the registers and the scratch memory allow, which also caps any other number.
  int itemsPerThread = 0;
  /// `team` runs the kernel shaped for a GPU even with a team of one on a CPU.
  Kernels kernels = Kernels::automatic;
};

/// Memory that is kept from scan to scan, of whatever type. Use each on one execution space instance at a time.
struct ScanState {
  detail::Storage<DeviceSpace> storage;
};

}  // namespace tpczip
