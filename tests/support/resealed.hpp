#pragma once

#include <cstdint>
#include <vector>

#include "ans/container.hpp"

namespace tpczip::test {

/// A frame's `ans` bytes with their checksum made right again, so that damage reaches the decoder proper.
inline std::vector<std::uint8_t> resealed(std::vector<std::uint8_t> bytes) {
  if (bytes.size() < detail::ans::kChecksumBytes) return bytes;
  const ExecSpace exec;
  Workspace workspace;
  const detail::Launcher launcher(exec, workspace);
  auto* const device = launcher.scratch<std::uint8_t>("resealed", bytes.size());
  launcher.copyToDevice(device, bytes.data(), bytes.size());
  detail::ans::writeChecksum(launcher, device, bytes.size());
  launcher.copyToHost(bytes.data(), device, bytes.size());
  return bytes;
}

}  // namespace tpczip::test
