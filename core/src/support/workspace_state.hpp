#pragma once

#include <map>
#include <string>

#include "tpczip/scan_types.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::detail {

struct WorkspaceState {
  Kernels kernels = Kernels::host;  ///< Never automatic.
  bool timing = false;
  std::map<std::string, double> seconds;
  std::map<std::string, Storage<DeviceSpace>> buffers;
  ScanState scan;
};

/// The shape that suits this build's back end, if `kernels` is automatic.
Kernels resolveKernels(Kernels kernels);

}  // namespace tpczip::detail
