#include <sys/mman.h>

#include <type_traits>

#include "support/back_end.hpp"
#include "support/testing_switches.hpp"
#include "tpczip/error.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kStorageSlack = 256;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::uint8_t kPoison = 0xA5;

// A track's hits lie all over a frame: with small pages nearly each would miss the TLB.
void askForHugePages(std::uint8_t* memory, std::size_t bytes) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePage;
  if (bytes >= skipped + kHugePage) madvise(memory + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

template <class Space>
std::uint8_t* Storage<Space>::reserve(const ExecSpace& exec, const char* label, std::size_t bytes) {
  if (memory_.size() < bytes + kStorageSlack) {
    exec.fence("tpczip::storage::beforeRelease");
    memory_ = {};
    // Frames of one run differ a little in size; the margin saves most reallocations.
    const std::size_t capacity = bytes + bytes / 32 + kStorageSlack;
    try {
      memory_ = decltype(memory_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), capacity);
    } catch (const std::exception&) {
      throw Error(ErrorKind::limit, "out of memory: cannot allocate " + std::to_string(capacity >> 20) + " MiB");
    }
    if constexpr (std::is_same_v<Space, Kokkos::HostSpace>) askForHugePages(memory_.data(), capacity);
  }
  if (testingSwitches().separateMirrors) {
    Kokkos::deep_copy(exec, Kokkos::View<std::uint8_t*, Space>(memory_.data(), bytes), kPoison);
    exec.fence("tpczip::storage::poisoned");
  }
  return memory_.data();
}

template class Storage<DeviceSpace>;
#ifdef TPCZIP_GPU
template class Storage<MirrorSpace>;
#endif

}  // namespace tpczip::detail
