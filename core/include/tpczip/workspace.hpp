#pragma once

#include <map>
#include <memory>
#include <string>

#include "tpczip/settings.hpp"

namespace tpczip {

namespace detail {
struct WorkspaceState;
}

/// Scratch memory that is kept from call to call. Use each from one thread and one execution space instance at a time.
class Workspace {
 public:
  explicit Workspace(Kernels kernels = Kernels::automatic);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

  /// Times each kernel from now on, which costs a fence of the instance after each.
  void enableTiming();
  /// Seconds by kernel since the last call.
  std::map<std::string, double> takeSeconds();

  /// For tpczip's own use.
  detail::WorkspaceState& state() { return *state_; }

 private:
  std::unique_ptr<detail::WorkspaceState> state_;
};

}  // namespace tpczip
