#include "execution/context.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "execution/back_end.hpp"
#include "tpczip/internal/testing_switches.hpp"

namespace tpczip {
namespace detail {
namespace {

// Each worker has scratch memory of its own, so their number is bounded where threads are many.
constexpr U32 kMostWorkersOnGpu = 64;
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

TimedRegion::TimedRegion(const ExecSpace& exec, WorkspaceState& state, std::string name)
    : exec_(&exec), state_(&state), name_(std::move(name)) {
  Kokkos::Profiling::pushRegion("tpczip::" + name_);
}

TimedRegion::~TimedRegion() {
  if (state_->timing) {
    waitFor(*exec_, "tpczip::stageTime");
    state_->seconds[name_] += timer_.seconds();
  }
  Kokkos::Profiling::popRegion();
}

int teamSizeFor(int onGpu) {
  if (testingSwitches().teamSize > 0) return testingSwitches().teamSize;
  return kOnGpu ? onGpu : 1;
}

Resources Resources::of(const ExecSpace& exec, Kernels kernels) {
  if (kernels == Kernels::automatic) kernels = kOnGpu ? Kernels::team : Kernels::host;
  return {kernels, kOnGpu ? kMostWorkersOnGpu : static_cast<U32>(exec.concurrency())};
}

Context::Context(const ExecSpace& exec, Workspace& workspace)
    : exec_(&exec),
      state_(workspace.state_.get()),
      resources_(Resources::of(exec, state_->kernels)),
      loops_(scratch<LoopScratch>()) {
  fill(loops_.scalars, 0);
}

ScanOptions Context::scanOptions() const {
  return {.teamSize = kernels() == Kernels::team ? testingSwitches().teamSize : 0, .kernels = kernels()};
}

Scalar Context::newScalar() const {
  if (scalarCount_ == kMostScalars) throw std::logic_error("tpczip: a call needs more than kMostScalars");
  return Scalar(loops_.scalars.data() + scalarCount_++);
}

U64 Context::valueOf(const Scalar& scalar) const {
  const auto index = static_cast<U32>(scalar.data() - loops_.scalars.data());
  KOKKOS_ASSERT(index < scalarCount_);
  if (index >= fetchedCount_) {
    copyToHost(fetched_.data(), viewAs<const U8>(loops_.scalars));
    fetchedCount_ = scalarCount_;
  }
  return fetched_[index];
}

void Context::fillBytes(UnmanagedView<U8> bytes, U8 byte) const {
  if (bytes.size() == 0) return;
  if (!kOnGpu && bytes.size() < kLeastParallelBytes) {
    exec_->fence("tpczip::smallFill");
    std::memset(bytes.data(), byte, bytes.size());
    return;
  }
  Kokkos::deep_copy(*exec_, DeviceView<U8>(bytes), byte);
}

void Context::copy(UnmanagedView<U8> to, UnmanagedView<const U8> from) const {
  copyBytes<DeviceSpace, DeviceSpace>(*exec_, slice(to, 0, from.size()).data(), from.data(), from.size());
}

void Context::copyToDevice(UnmanagedView<U8> to, const void* from) const {
  waitFor(*exec_, "tpczip::beforeCopy");
  copyBytes<DeviceSpace, Kokkos::HostSpace>(*exec_, to.data(), from, to.size());
  exec_->fence("tpczip::copyToDevice");
}

void Context::copyToHost(void* to, UnmanagedView<const U8> from) const {
  // A copy of pageable memory would itself wait for the kernels, but keep the turn.
  waitFor(*exec_, "tpczip::beforeCopy");
  copyBytes<Kokkos::HostSpace, DeviceSpace>(*exec_, to, from.data(), from.size());
  exec_->fence("tpczip::copyToHost");
}

ScratchLayout Context::reserve(Pool pool, std::size_t bytes) const {
  constexpr std::array kLabels{"tpczip::workspace::loops", "tpczip::workspace::early", "tpczip::workspace::late"};
  const auto index = static_cast<std::size_t>(pool);
  return {resources_, state_->pools[index].reserve(*exec_, kLabels[index], bytes).data(), ++state_->layouts[index]};
}

}  // namespace detail

Workspace::Workspace(Kernels kernels) : state_(std::make_unique<detail::WorkspaceState>()) {
  state_->kernels = kernels;
}

Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

void Workspace::enableTiming(bool enabled) { state_->timing = enabled; }

std::map<std::string, double> Workspace::takeSeconds() { return std::exchange(state_->seconds, {}); }

}  // namespace tpczip
