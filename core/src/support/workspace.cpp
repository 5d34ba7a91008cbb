#include <utility>

#include "support/back_end.hpp"
#include "support/workspace_state.hpp"

namespace tpczip {

Kernels detail::resolveKernels(Kernels kernels) {
  if (kernels != Kernels::automatic) return kernels;
  return kOnGpu ? Kernels::team : Kernels::host;
}

Workspace::Workspace(Kernels kernels) : state_(std::make_unique<detail::WorkspaceState>()) {
  state_->kernels = detail::resolveKernels(kernels);
}

Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

void Workspace::enableTiming() { state_->timing = true; }

std::map<std::string, double> Workspace::takeSeconds() { return std::exchange(state_->seconds, {}); }

}  // namespace tpczip
