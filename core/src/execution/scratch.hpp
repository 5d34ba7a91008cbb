#pragma once

#include <array>

#include "execution/views.hpp"
#include "tpczip/settings.hpp"

namespace tpczip::detail {

/// What the sizes of buffers depend on, beside the frame.
struct Resources {
  Kernels kernels;  ///< Never automatic.
  U32 workers;      ///< The teams of one that run the tasks of a `host` kernel.

  static Resources of(const ExecSpace& exec, Kernels kernels);
};

/// A workspace's allocations. Nothing in them outlives a call, so all directions use the same ones in turn.
enum class Pool : U8 {
  loops,  ///< The Context's own few words.
  early,  ///< Buffers whose sizes follow from the frame's shape or header.
  late,   ///< Those whose sizes are known once the rows are counted.
};
inline constexpr std::size_t kPools = 3;

/// The base of a struct that declares scratch buffers, as members whose initialisers call `buffer`, and names its
/// `kPool`. Context::scratch makes one over the workspace's memory, and `bytesOf` one that only adds up the sizes.
/// memory_needs.cpp gets its estimates from the latter, and tests/core/memory_test.cpp holds them against the truth.
struct ScratchLayout : Resources {
  U8* memory = nullptr;
  U32 layoutNumber = 0;  ///< Among the layouts of its pool.
  std::size_t bytes = 0;

  /// Its contents are unspecified.
  template <class T>
  UnmanagedView<T> buffer(U64 count) {
    return sharedFrom<T>(bytes, count);
  }

  /// One that shares its memory with all that were declared since `bytes` was `offset`.
  template <class T>
  UnmanagedView<T> sharedFrom(std::size_t offset, U64 count) {
    // Whole cache lines, and at least one more for whole-vector reads.
    bytes = greater<std::size_t>(bytes, offset + (count * sizeof(T) / 64 + 2) * 64);
    return memory == nullptr ? UnmanagedView<T>() : UnmanagedView<T>(reinterpret_cast<T*>(memory + offset), count);
  }
};

/// `sizes` are the first members of Scratch.
template <class Scratch, class... Sizes>
std::size_t bytesOf(const Resources& resources, const Sizes&... sizes) {
  return Scratch{{resources}, sizes...}.bytes;
}

/// The sizes that a workspace's pools reach, found without allocating them.
struct PoolSizes {
  Resources resources;
  std::array<std::size_t, kPools> bytes{};

  template <class Scratch>
  void include(const Scratch& scratch) {
    std::size_t& pool = bytes[static_cast<std::size_t>(Scratch::kPool)];
    pool = greater(pool, scratch.bytes);
  }

  template <class Scratch, class... Sizes>
  void includeFor(const Sizes&... sizes) {
    include(Scratch{{resources}, sizes...});
  }
};

}  // namespace tpczip::detail
