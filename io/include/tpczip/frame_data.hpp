#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/array.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/frame_info.hpp"

namespace tpczip {

namespace detail {
struct Baggage;
struct Excerpt;
class PackedChunks;
class StoredFrame;
}  // namespace detail

/// One frame in host memory, on its way from a FrameSource to a FrameSink. Keep it from frame to frame: its memory is
/// reused.
struct FrameData {
  std::string name;
  ExecSpace exec{};  ///< It is only fenced, before the memory grows.

  HostFrame clusters{};
  std::optional<DecodedFrom> decodedFrom{};  ///< For a sink, if the clusters are those of a compressed frame.

  CompressedFrameInfo info{};  ///< Its encoding says which of the next two holds a compressed frame.
  HostCompressedFrame columns{};
  Bytes<MirrorSpace> coded{};
  std::vector<std::uint32_t> reach{};  ///< The index for selections that goes with `coded`, if there is one.

  /// For tpczip's own readers. With a selection, a source may put only the blocks that it needs into `coded`.
  Filters wanted{};
  std::shared_ptr<const detail::Excerpt> excerpt{};  ///< Says which, if it has done so.

  /// What else a format needs of the frame, such as the payloads of a CTF file's entry.
  std::shared_ptr<detail::Baggage> baggage{};

  /// For the sink of a cluster file: `tracks/found` and the user's own columns, named by their paths below the frame.
  std::vector<Array> moreColumns{};

  std::shared_ptr<detail::StoredFrame> inSource{};  ///< From FrameSource::readPacked.
  std::shared_ptr<detail::PackedChunks> packed{};   ///< From FrameSink::pack.

  /// Drops what holds only for this frame. Call it on the thread that uses the source.
  void release() {
    inSource.reset();
    packed.reset();
  }
};

}  // namespace tpczip
