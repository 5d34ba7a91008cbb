#pragma once

#include <string>

#include "support/integers.hpp"
#include "support/workspace_state.hpp"

namespace tpczip::detail {

/// A profiling region, whose time also goes to the workspace if that is asked for. Stages do not nest.
class Stage {
 public:
  Stage(const ExecSpace& exec, WorkspaceState& state, std::string name);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

 private:
  const ExecSpace* exec_;
  WorkspaceState* state_;
  std::string name_;
  Kokkos::Timer timer_;
};

/// What every stage needs: where to run, in which shape, and scratch memory.
class Launcher {
 public:
  Launcher(const ExecSpace& exec, Workspace& workspace) : exec_(&exec), state_(&workspace.state()) {}

  [[nodiscard]] const ExecSpace& exec() const { return *exec_; }
  [[nodiscard]] bool teams() const { return state_->kernels == Kernels::team; }
  [[nodiscard]] Stage stage(const char* name) const { return {*exec_, *state_, name}; }

  /// The size of a team whose kernel is written for `onGpu` threads.
  [[nodiscard]] int teamSize(int onGpu) const;
  /// How many teams of one run the tasks of a `host` kernel.
  [[nodiscard]] U32 workers() const;

  [[nodiscard]] ScanState& scanState() const { return state_->scan; }
  [[nodiscard]] ScanOptions scanOptions() const;

  /// Memory of unspecified contents, valid until `name` is asked for again. Stages share memory by sharing a name.
  template <class T>
  [[nodiscard]] T* scratch(const std::string& name, std::size_t count) const {
    return reinterpret_cast<T*>(scratchBytes(name, count * sizeof(T)));
  }

  template <class T>
  [[nodiscard]] T* zeroedScratch(const std::string& name, std::size_t count) const {
    T* memory = scratch<T>(name, count);
    fill(memory, 0, count * sizeof(T));
    return memory;
  }

  void fill(void* device, U8 byte, std::size_t bytes) const;
  void copyOnDevice(void* to, const void* from, std::size_t bytes) const;
  /// Both wait for the copy.
  void copyToDevice(void* device, const void* host, std::size_t bytes) const;
  void copyToHost(void* host, const void* device, std::size_t bytes) const;

  /// Waits for the value.
  template <class T>
  [[nodiscard]] T fetch(const T* device) const {
    T value;
    copyToHost(&value, device, sizeof(T));
    return value;
  }

 private:
  [[nodiscard]] U8* scratchBytes(const std::string& name, std::size_t bytes) const;

  const ExecSpace* exec_;
  WorkspaceState* state_;
};

/// The name of the one large buffer, which compression, decompression and entropy coding use in turn.
inline constexpr const char* kLargeScratch = "large";
/// The name of the buffer with a word for each cluster.
inline constexpr const char* kClusterScratch = "clusterWords";
/// The name of the buffer that is cut into one piece for each worker.
inline constexpr const char* kWorkerScratch = "workers";

}  // namespace tpczip::detail
