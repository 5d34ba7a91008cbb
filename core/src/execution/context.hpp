#pragma once

#include <array>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "execution/launch_turn.hpp"
#include "execution/scratch.hpp"
#include "tpczip/scan_types.hpp"
#include "tpczip/workspace.hpp"

// A stage takes a Context and Views, and gives Views, or Scalars that stay on the device. Its header has its contract.
// It counts first, gets offsets from a scan, and then writes each value once, to its final place. Atomics only add up,
// or choose places that a later sort settles, so no result depends on the back end or the number of threads.
namespace tpczip::detail {

struct WorkspaceState {
  Kernels kernels = Kernels::automatic;
  bool timing = false;
  std::map<std::string, double> seconds;
  std::array<Storage<DeviceSpace>, kPools> pools;
  std::array<U32, kPools> layouts{};  ///< How often each pool has been laid out.
  ScanState scan;
  /// The fewest threads in a team that any launch has asked of a GPU.
  int smallestTeam = std::numeric_limits<int>::max();
};

/// A profiling region, whose time also goes to the workspace if that is asked for. They do not nest.
class TimedRegion {
 public:
  TimedRegion(const ExecSpace& exec, WorkspaceState& state, std::string name);
  TimedRegion(const TimedRegion&) = delete;
  TimedRegion& operator=(const TimedRegion&) = delete;
  ~TimedRegion();

 private:
  const ExecSpace* exec_;
  WorkspaceState* state_;
  std::string name_;
  Kokkos::Timer timer_;
};

/// A number on the device, such as the result of a reduction. It starts as 0.
using Scalar = Kokkos::View<U64, DeviceSpace, Kokkos::MemoryUnmanaged>;

inline UnmanagedView<U8> bytesOf(const Scalar& scalar) { return viewAs<U8>(UnmanagedView<U64>(scalar.data(), 1)); }

/// What every stage is given: where to run, in which shape, and the workspace's memory.
class Context {
 public:
  static constexpr U32 kCacheLineWords = 32;
  static constexpr U32 kMostScalars = 64;

  struct LoopScratch : ScratchLayout {
    static constexpr Pool kPool = Pool::loops;
    UnmanagedView<U64> scalars = buffer<U64>(kMostScalars);
    UnmanagedView<U32> takenTasks = buffer<U32>(U64{workers} * kCacheLineWords);
  };

  /// Ends the scalars of any earlier Context on this workspace.
  Context(const ExecSpace& exec, Workspace& workspace);

  [[nodiscard]] const ExecSpace& exec() const { return *exec_; }
  [[nodiscard]] Kernels kernels() const { return resources_.kernels; }
  [[nodiscard]] U32 workers() const { return resources_.workers; }
  [[nodiscard]] TimedRegion region(const char* name) const { return {*exec_, *state_, name}; }
  [[nodiscard]] UnmanagedView<U32> takenTasks() const { return loops_.takenTasks; }
  [[nodiscard]] ScanState& scanState() const { return state_->scan; }
  [[nodiscard]] ScanOptions scanOptions() const;
  void noteTeamsOf(int threads) const { state_->smallestTeam = lesser(state_->smallestTeam, threads); }
  [[nodiscard]] int smallestTeam() const { return state_->smallestTeam; }

  /// Lays out the buffers that Scratch declares. They are valid until their pool is laid out again.
  template <class Scratch, class... Sizes>
  [[nodiscard]] Scratch scratch(const Sizes&... sizes) const {
    return {reserve(Scratch::kPool, bytesOf<Scratch>(resources_, sizes...)), sizes...};
  }

  /// Whether the buffers are still valid. The stages assert it.
  template <class... Scratch>
  [[nodiscard]] bool holds(const Scratch&... scratch) const {
    return ((scratch.layoutNumber == state_->layouts[static_cast<std::size_t>(Scratch::kPool)]) && ...);
  }

  /// Queue the kernel that writes it before the next call of `valueOf`.
  [[nodiscard]] Scalar newScalar() const;
  /// One copy and one wait bring all the scalars that there are so far. So queue several before asking for any.
  [[nodiscard]] U64 valueOf(const Scalar& scalar) const;

  /// Sets every byte.
  template <class View>
  void fill(const View& view, U8 byte) const {
    fillBytes(viewAs<U8>(view), byte);
  }

  /// The Views give the number of bytes. The last two wait for the copy.
  void copy(UnmanagedView<U8> to, UnmanagedView<const U8> from) const;
  void copyToDevice(UnmanagedView<U8> to, const void* from) const;
  void copyToHost(void* to, UnmanagedView<const U8> from) const;

  /// Waits for the entry.
  template <class View>
  [[nodiscard]] auto fetch(const View& view, U64 index) const {
    typename View::non_const_value_type value;
    copyToHost(&value, viewAs<const U8>(slice(view, index, 1)));
    return value;
  }

  /// Waits for the entries.
  template <class View>
  [[nodiscard]] auto vectorOf(const View& view) const {
    std::vector<typename View::non_const_value_type> values(view.size());
    copyToHost(values.data(), viewAs<const U8>(view));
    return values;
  }

 private:
  [[nodiscard]] ScratchLayout reserve(Pool pool, std::size_t bytes) const;
  void fillBytes(UnmanagedView<U8> bytes, U8 byte) const;

  LaunchTurn turn_;
  const ExecSpace* exec_;
  WorkspaceState* state_;
  Resources resources_;
  LoopScratch loops_;
  mutable std::array<U64, kMostScalars> fetched_{};
  mutable U32 fetchedCount_ = 0;
  mutable U32 scalarCount_ = 0;
};

/// The size of a team whose kernel is written for `onGpu` threads.
int teamSizeFor(int onGpu);

}  // namespace tpczip::detail
