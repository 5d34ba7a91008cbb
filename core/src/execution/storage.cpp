#include <sys/mman.h>

#include <cstring>
#include <type_traits>

#include "execution/back_end.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/discarding.hpp"
#include "tpczip/internal/testing_switches.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kStorageSlack = 256;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::uint8_t kPoison = 0xA5;

/// A large buffer on a CPU starts at a huge page: with small pages, nearly each hit of a track would miss the TLB.
template <class Space>
bool wantsHugePages(std::size_t capacity) {
  return std::is_same_v<Space, Kokkos::HostSpace> && capacity >= 2 * kHugePage;
}

template <class View>
std::size_t skippedBytes(const View& memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  return wantsHugePages<typename View::memory_space>(memory.size()) ? -address % kHugePage : 0;
}

}  // namespace

template <class Space>
std::size_t Storage<Space>::capacityFor(std::size_t bytes) {
  // Frames of one run differ a little in size; the margin saves most reallocations.
  const std::size_t capacity = bytes + bytes / 32 + kStorageSlack;
  return wantsHugePages<Space>(4 * capacity) ? (capacity / kHugePage + 2) * kHugePage : capacity;
}

template <class Space>
Kokkos::View<std::uint8_t*, Space> Storage<Space>::reserve(const ExecSpace& exec, const char* label,
                                                           std::size_t bytes) {
  if (memory_.size() - skippedBytes(memory_) < bytes + kStorageSlack) {
    exec.fence("tpczip::storage::beforeRelease");
    memory_ = {};
    const std::size_t capacity = capacityFor(bytes);
    try {
      memory_ = decltype(memory_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), capacity);
    } catch (const std::exception&) {
      throw Error(ErrorKind::limit, "out of memory: cannot allocate " + std::to_string(capacity >> 20) + " MiB");
    }
    if (wantsHugePages<Space>(capacity)) {
      madvise(memory_.data() + skippedBytes(memory_), (capacity - skippedBytes(memory_)) / kHugePage * kHugePage,
              MADV_HUGEPAGE);
    }
  }
  const auto reserved =
      Kokkos::subview(memory_, Kokkos::make_pair(skippedBytes(memory_), skippedBytes(memory_) + bytes));
  if (testingSwitches().separateMirrors) {
    Kokkos::deep_copy(exec, reserved, kPoison);
    exec.fence("tpczip::storage::poisoned");
  }
  return reserved;
}

void discardBytes(const ExecSpace& exec, const void* memory, std::size_t bytes) {
  if (kOnGpu || bytes == 0) return;
  exec.fence("tpczip::storage::beforeDiscard");
  auto* const first = static_cast<std::uint8_t*>(const_cast<void*>(memory));
  if (testingSwitches().separateMirrors) std::memset(first, kPoison, bytes);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePage;
  if (bytes > skipped) madvise(first + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_DONTNEED);
}

template class Storage<DeviceSpace>;
#ifdef TPCZIP_GPU
template class Storage<MirrorSpace>;
#endif

}  // namespace tpczip::detail
