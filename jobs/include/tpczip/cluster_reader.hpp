#pragma once

#include <limits>
#include <memory>

#include "tpczip/columns.hpp"
#include "tpczip/config/job.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/frame_source.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip {

/// What a job says of O2's files: its expectations, its dictionaries and its table of runs.
SourceOptions sourceOptionsOf(const config::Job& job, const IoOptions& io = {});

struct ClusterReaderOptions {
  SourceOptions source{};
  std::optional<O2Variant> o2Variant{};  ///< For one of O2's files. Without it, the first frames are tried with each.
  bool acceptInexact = false;            ///< Gives the clusters of a frame of O2's even if some decode wrongly.
  jobs::MemoryLimit memory{std::numeric_limits<std::uint64_t>::max(), ""};  ///< A frame that needs more is refused.
};

/// An open file of any format, which gives its frames on the device as `tpczip decompress` would write them. It keeps
/// its buffers from frame to frame, so destroy it before Kokkos is finalised.
class ClusterReader {
 public:
  explicit ClusterReader(const std::filesystem::path& path, const ClusterReaderOptions& options = {});
  ClusterReader(ClusterReader&&) noexcept;
  ClusterReader& operator=(ClusterReader&&) noexcept;
  ~ClusterReader();

  [[nodiscard]] const std::vector<std::string>& frames() const;
  /// For the metadata.
  [[nodiscard]] FrameSource& source() const;

  /// Decodes into the memory of `frame`, and waits for that. Gives what the file and the decoding say of a compressed
  /// frame. A frame of a cluster file comes with all its tracks.
  std::optional<CompressedFrameInfo> read(const std::string& name, DeviceFrame& frame,
                                          const DecompressionSettings& settings = {});
  /// The 23 columns of a compressed frame, once their digest has been checked. They may be inexact.
  CompressedFrameInfo read(const std::string& name, DeviceCompressedFrame& columns);

  /// Frees the buffers that it keeps from frame to frame.
  void releaseMemory();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpczip
