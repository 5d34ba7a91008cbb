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

/// The values before the first that is used.
template <class View>
std::size_t skippedIn(const View& memory) {
  constexpr std::size_t kSize = sizeof(typename View::value_type);
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  return wantsHugePages<typename View::memory_space>(memory.size() * kSize) ? -address % kHugePage / kSize : 0;
}

}  // namespace

template <class Space, class T>
std::size_t Storage<Space, T>::capacityFor(std::size_t count) {
  // Frames of one run differ a little in size; the margin saves most reallocations.
  const std::size_t bytes = (count + count / 32) * sizeof(T) + kStorageSlack;
  return (wantsHugePages<Space>(4 * bytes) ? (bytes / kHugePage + 2) * kHugePage : bytes) / sizeof(T);
}

template <class Space, class T>
Kokkos::View<T*, Space> Storage<Space, T>::reserve(const ExecSpace& exec, const char* label, std::size_t count) {
  if (memory_.size() - skippedIn(memory_) < count + kStorageSlack / sizeof(T)) {
    exec.fence("tpczip::storage::beforeRelease");
    memory_ = {};
    const std::size_t capacity = capacityFor(count);
    try {
      memory_ = decltype(memory_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), capacity);
    } catch (const std::exception&) {
      throw Error(ErrorKind::limit,
                  "out of memory: cannot allocate " + std::to_string(capacity * sizeof(T) >> 20) + " MiB");
    }
    if (wantsHugePages<Space>(capacity * sizeof(T))) {
      madvise(memory_.data() + skippedIn(memory_), (capacity - skippedIn(memory_)) * sizeof(T) / kHugePage * kHugePage,
              MADV_HUGEPAGE);
    }
  }
  Kokkos::View<T*, Space> reserved(memory_, Kokkos::make_pair(skippedIn(memory_), skippedIn(memory_) + count));
  if (testingSwitches().separateMirrors) {
    const Kokkos::View<std::uint8_t*, Space> bytes(reinterpret_cast<std::uint8_t*>(reserved.data()), count * sizeof(T));
    Kokkos::deep_copy(exec, bytes, kPoison);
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
template class Storage<DeviceSpace, std::uint16_t>;
template class Storage<DeviceSpace, std::uint32_t>;
template class Storage<DeviceSpace, float>;
#ifdef TPCZIP_GPU
template class Storage<MirrorSpace>;
template class Storage<MirrorSpace, std::uint16_t>;
template class Storage<MirrorSpace, std::uint32_t>;
template class Storage<MirrorSpace, float>;
#endif

}  // namespace tpczip::detail
