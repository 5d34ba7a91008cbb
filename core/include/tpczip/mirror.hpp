#pragma once

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

namespace tpczip {

// Each call makes `to` hold what `from` holds. On a GPU it queues a copy on `exec` into the storage of `to`, so fence
// before the host reads the result or changes the source. On a CPU it copies nothing: `to` shares the memory of `from`.

void toDevice(const ExecSpace& exec, const HostFrame& from, DeviceFrame& to);
void toDevice(const ExecSpace& exec, const HostCompressedFrame& from, DeviceCompressedFrame& to);
void toDevice(const ExecSpace& exec, const Bytes<MirrorSpace>& from, Bytes<DeviceSpace>& to);

void toHost(const ExecSpace& exec, const DeviceFrame& from, HostFrame& to);
void toHost(const ExecSpace& exec, const DeviceCompressedFrame& from, HostCompressedFrame& to);
void toHost(const ExecSpace& exec, const Bytes<DeviceSpace>& from, Bytes<MirrorSpace>& to);

}  // namespace tpczip
