#pragma once

#include <map>
#include <memory>
#include <string>

#include "tpczip/settings.hpp"

namespace tpczip {

namespace detail {
class Context;
struct WorkspaceState;
}  // namespace detail

/// Scratch memory that is kept from call to call. Use each from one thread and one execution space instance at a time.
class Workspace {
 public:
  explicit Workspace(Kernels kernels = Kernels::automatic);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

  /// Times each kernel from now on, or no longer. Timing costs a fence of the instance after each.
  void enableTiming(bool enabled = true);
  /// Seconds by kernel since the last call.
  std::map<std::string, double> takeSeconds();

 private:
  friend class detail::Context;

  std::unique_ptr<detail::WorkspaceState> state_;
};

}  // namespace tpczip
