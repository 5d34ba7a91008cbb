#include "support/launcher.hpp"

#include <cstring>
#include <utility>

#include "support/back_end.hpp"
#include "support/testing_switches.hpp"

namespace tpczip::detail {
namespace {

// Each worker has scratch memory of its own, so their number is bounded where threads are many.
constexpr U32 kMostWorkersOnGpu = 256;
/// On a CPU, less than this is not worth waking the other threads for.
constexpr std::size_t kLeastParallelBytes = std::size_t{256} << 10;

template <class ToSpace, class FromSpace>
void copyBytes(const ExecSpace& exec, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (!kOnGpu && bytes < kLeastParallelBytes) {
    exec.fence("tpczip::smallCopy");
    std::memcpy(to, from, bytes);
    return;
  }
  Kokkos::deep_copy(exec, Kokkos::View<U8*, ToSpace>(static_cast<U8*>(to), bytes),
                    Kokkos::View<const U8*, FromSpace>(static_cast<const U8*>(from), bytes));
}

}  // namespace

Stage::Stage(const ExecSpace& exec, WorkspaceState& state, std::string name)
    : exec_(&exec), state_(&state), name_(std::move(name)) {
  Kokkos::Profiling::pushRegion("tpczip::" + name_);
}

Stage::~Stage() {
  if (state_->timing) {
    exec_->fence("tpczip::stageTime");
    state_->seconds[name_] += timer_.seconds();
  }
  Kokkos::Profiling::popRegion();
}

int Launcher::teamSize(int onGpu) const {
  if (testingSwitches().teamSize > 0) return testingSwitches().teamSize;
  return kOnGpu ? onGpu : 1;
}

U32 Launcher::workers() const { return kOnGpu ? kMostWorkersOnGpu : static_cast<U32>(exec_->concurrency()); }

ScanOptions Launcher::scanOptions() const {
  ScanOptions options;
  options.kernels = state_->kernels;
  if (teams()) options.teamSize = testingSwitches().teamSize;
  return options;
}

void Launcher::fill(void* device, U8 byte, std::size_t bytes) const {
  if (bytes == 0) return;
  if (!kOnGpu && bytes < kLeastParallelBytes) {
    exec_->fence("tpczip::smallFill");
    std::memset(device, byte, bytes);
    return;
  }
  Kokkos::deep_copy(*exec_, DeviceView<U8>(static_cast<U8*>(device), bytes), byte);
}

void Launcher::copyOnDevice(void* to, const void* from, std::size_t bytes) const {
  copyBytes<DeviceSpace, DeviceSpace>(*exec_, to, from, bytes);
}

void Launcher::copyToDevice(void* device, const void* host, std::size_t bytes) const {
  copyBytes<DeviceSpace, Kokkos::HostSpace>(*exec_, device, host, bytes);
  exec_->fence("tpczip::copyToDevice");
}

void Launcher::copyToHost(void* host, const void* device, std::size_t bytes) const {
  copyBytes<Kokkos::HostSpace, DeviceSpace>(*exec_, host, device, bytes);
  exec_->fence("tpczip::copyToHost");
}

U8* Launcher::scratchBytes(const std::string& name, std::size_t bytes) const {
  return state_->buffers[name].reserve(*exec_, ("tpczip::workspace::" + name).c_str(), bytes);
}

}  // namespace tpczip::detail
