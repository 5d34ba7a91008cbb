#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/config/job.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/frame_source.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip {

/// What a job says of O2's files: its expectations, its dictionaries and its table of runs.
SourceOptions sourceOptionsOf(const config::Job& job, const IoOptions& io = {});

/// The memory that a ClusterReader keeps from frame to frame. Copies share it, so readers that are used in turn need
/// not each allocate their own.
class ReaderBuffers {
 public:
  ReaderBuffers();

  void release();

 private:
  friend class ClusterReader;
  struct State;
  std::shared_ptr<State> state_;
};

struct ClusterReaderOptions {
  SourceOptions source{};
  std::optional<O2Variant> o2Variant{};  ///< For one of O2's files. Without it, the first frames are tried with each.
  bool acceptInexact = false;            ///< Gives the clusters of a frame of O2's even if some decode wrongly.
  jobs::MemoryLimit memory{std::numeric_limits<std::uint64_t>::max(), ""};  ///< A frame that needs more is refused.
  std::optional<ReaderBuffers> buffers{};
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
  /// frame. A frame of a cluster file comes with all its tracks. For a selection it reads only the blocks that it
  /// needs, if the frame has an index.
  std::optional<CompressedFrameInfo> read(const std::string& name, DeviceFrame& frame,
                                          const DecompressionSettings& settings = {});
  /// After a `read` of a selection with tracks, the index that each of them has in the whole frame.
  [[nodiscard]] const std::vector<std::uint32_t>& selectedTracks() const;
  /// The 23 columns of a compressed frame, once their digest has been checked. They may be inexact.
  CompressedFrameInfo read(const std::string& name, DeviceCompressedFrame& columns);

  /// Frees the buffers that it keeps from frame to frame.
  void releaseMemory();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpczip
