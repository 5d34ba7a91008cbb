#include <utility>

#include "execution/context.hpp"

namespace tpczip {

Workspace::Workspace(Kernels kernels) : state_(std::make_unique<detail::WorkspaceState>()) {
  state_->kernels = kernels;
}

Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

void Workspace::enableTiming(bool enabled) { state_->timing = enabled; }

std::map<std::string, double> Workspace::takeSeconds() { return std::exchange(state_->seconds, {}); }

}  // namespace tpczip
