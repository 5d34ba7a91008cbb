#pragma once

#include "tpczip/internal/descriptor.hpp"

namespace tpczip::jobs {

inline constexpr int kNoSeat = -1;

/// A claim on one of a node's GPUs, by which runs that no launcher has numbered keep out of each other's way. It ends
/// with its process, however that ends.
class GpuSeat {
 public:
  /// On the first of `gpus` that has the fewest seats taken, or on `wanted` if that is not kNoSeat.
  GpuSeat(unsigned gpus, int wanted);

  [[nodiscard]] unsigned gpu() const { return gpu_; }

 private:
  detail::Descriptor claim_;
  unsigned gpu_;
};

}  // namespace tpczip::jobs
