#pragma once

#include <atomic>
#include <cstdint>

namespace tpczip::test {

/// Makes system calls of this test program fail, for as long as it lives.
struct SystemFaults {
  SystemFaults() { current = this; }
  SystemFaults(const SystemFaults&) = delete;
  SystemFaults& operator=(const SystemFaults&) = delete;
  ~SystemFaults() { current = nullptr; }

  int lockError = 0;                ///< For flock.
  int syncError = 0;                ///< For fsync.
  int linkError = 0;                ///< For link.
  std::int64_t freeDiskBytes = -1;  ///< For pwrite; -1 is no end.
  int syncs = 0;

  static inline std::atomic<SystemFaults*> current = nullptr;
};

}  // namespace tpczip::test
