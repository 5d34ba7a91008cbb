#pragma once

#include <memory>
#include <optional>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/frame_info.hpp"
#include "tpczip/io.hpp"

namespace tpczip {

enum class O2Format : std::uint8_t {
  clusters,    ///< ClusterCountIndex followed by ClusterNative records.
  compressed,  ///< CompressedClustersFlat.
  dump,        ///< A whole frame with its tracks, written through tpczip/o2_dump.hpp.
};

namespace detail {
struct O2ReaderState;
}

/// A file that holds one frame in one of O2's layouts. The constructor checks its header against its size.
class O2Reader {
 public:
  /// Without `format`, it is told from the file's contents.
  O2Reader(const std::filesystem::path& path, const Conditions& conditions, IoOptions options = {},
           std::optional<O2Format> format = std::nullopt);
  O2Reader(const O2Reader&) = delete;
  O2Reader& operator=(const O2Reader&) = delete;
  O2Reader(O2Reader&&) noexcept;
  O2Reader& operator=(O2Reader&&) noexcept;
  ~O2Reader();

  [[nodiscard]] O2Format format() const;

  // For the formats `clusters` and `dump`.
  [[nodiscard]] ClusterFrameInfo clusterInfo() const;
  [[nodiscard]] FrameShape shape() const { return clusterInfo().shape; }
  void read(const ExecSpace& exec, HostFrame& frame) const;

  // For the format `compressed`. The header has `settingsKnown` false, no rejected clusters, and the standard variant
  // of O2's model, which `trackModelOf` can replace. `adoptColumns` gives it its digest.
  [[nodiscard]] FrameHeader header() const;
  void read(const ExecSpace& exec, HostCompressedFrame& compressed) const;

 private:
  std::unique_ptr<detail::O2ReaderState> state_;
};

/// Throws, with the reason and the way round it, if O2 could not decode a frame with this header.
void checkExportable(const FrameHeader& header);

// Each writes one buffer, whole or not at all. It gives the size, or nothing if the name was taken and that file kept.

/// Writes the flat cluster buffer, which has no place for tracks, the field or the frame length.
std::optional<std::uint64_t> writeO2(const std::filesystem::path& path, const HostFrame& frame,
                                     const IoOptions& options = {}, IfExists ifExists = IfExists::replace);
/// Writes CompressedClustersFlat.
std::optional<std::uint64_t> writeO2(const std::filesystem::path& path, const HostCompressedFrame& compressed,
                                     const IoOptions& options = {}, IfExists ifExists = IfExists::replace);

}  // namespace tpczip
