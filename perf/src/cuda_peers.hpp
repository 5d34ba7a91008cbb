#pragma once

#include "pipeline.hpp"
#include "suite.hpp"

// What NVIDIA's own libraries do with the same data.
namespace tpczip::perf {

#ifdef KOKKOS_ENABLE_CUDA

// Both queue their work on `exec`, and grow `temporary` to what CUB needs.

void sumWithCub(const ExecSpace& exec, const DeviceView<std::uint32_t>& from, const DeviceView<std::uint32_t>& to,
                Bytes<DeviceSpace>& temporary);

struct KeysAndIndices {
  DeviceView<std::int64_t> keys;
  DeviceView<std::uint32_t> indices;
};

/// Sorts the segments between each two `starts`, and leaves equal keys in any order.
void sortWithCub(const ExecSpace& exec, const DeviceView<std::uint32_t>& starts, const KeysAndIndices& from,
                 const KeysAndIndices& to, Bytes<DeviceSpace>& temporary);

#endif

#ifdef TPCZIP_WITH_NVCOMP

/// nvCOMP's ANS on the bytes of each of the pipeline's columns.
Work nvcompWork(const std::shared_ptr<Pipeline>& pipeline, bool decodes);

#endif

}  // namespace tpczip::perf
