#pragma once

#include "formats/formats.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::detail {

/// One of O2's flat buffers, or a dump. It holds one frame, and no name for it.
class BufferSource : public Source {
 public:
  BufferSource(const std::filesystem::path& path, const SourceOptions& options,
               std::optional<O2Format> format = std::nullopt);

  ClusterFrameInfo clusterInfo(const std::string& name) override;
  CompressedFrameInfo compressedInfo(const std::string& name) override;
  void read(FrameData& frame) override;
  FrameLayout layoutOf(FrameData& frame) override;
  std::unique_ptr<FrameCheck> createCheck(Hdf5Source& copy, const CheckOptions& options) override;

  /// Whether the file has the values of `frame`. A flat buffer of clusters has no place for tracks, and so leaves them
  /// out of account unless `withTracks`.
  bool holds(const FrameData& frame, bool withTracks);

 private:
  void checkName(const std::string& name) const;

  O2Reader buffer_;
};

/// The memory of a frame's values, in the form that its file's kind has them.
std::uint64_t bytesOfValues(FrameSource& source, const std::string& name);

}  // namespace tpczip::detail
