#pragma once

#include <optional>

#include "tpczip/descriptor.hpp"

namespace tpczip::app {

/// A claim on one of a node's GPUs, by which runs that no launcher has numbered keep out of each other's way. It ends
/// with its process, however that ends.
class GpuSeat {
 public:
  /// On the first of `gpus` that has the fewest seats taken, or on `wanted`.
  GpuSeat(unsigned gpus, std::optional<unsigned> wanted);

  [[nodiscard]] unsigned gpu() const { return gpu_; }

 private:
  Descriptor claim_;
  unsigned gpu_;
};

}  // namespace tpczip::app
