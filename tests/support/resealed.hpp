#pragma once

#include <cstdint>
#include <vector>

#include "coders/container.hpp"

namespace tpczip::test {

/// A frame's `ans` bytes with their checksum made right again, so that damage reaches the decoder proper.
inline std::vector<std::uint8_t> resealed(std::vector<std::uint8_t> bytes) {
  if (bytes.size() < detail::ans::kChecksumBytes || bytes.size() % detail::ans::kChecksumBytes != 0) return bytes;
  const ExecSpace exec;
  Workspace workspace;
  const detail::Context context(exec, workspace);
  const DeviceView<std::uint8_t> device("resealed", bytes.size());
  context.copyToDevice(device, bytes.data());
  detail::ans::sealWithChecksum(context, device);
  context.copyToHost(bytes.data(), device);
  return bytes;
}

}  // namespace tpczip::test
