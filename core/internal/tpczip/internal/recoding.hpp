#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

// Method 3 of the encoding `ans` holds O2's columns in tpczip's own track model and order, which is smaller.
// `decodeAns` gives O2's columns back. Each function here waits for `exec`.
namespace tpczip::detail {

/// The memory of recoding, which is reused from frame to frame.
struct Recoding {
  Bytes<DeviceSpace> attached;  ///< The clusters that `surveyColumns` or `restoreRecoded` has decoded.
  DeviceCompressedFrame columns;
  Bytes<DeviceSpace> codedColumns;
  Bytes<DeviceSpace> candidate;
};

struct Survey {
  std::uint64_t digest = 0;
  Witnesses witnesses;
  bool isReversible = false;  ///< Whether encoding the clusters with O2's model gives the same columns again.
};

/// Decodes O2's columns without sorting their clusters into rows. Gives nothing if a cluster is lost or clamped.
/// Else it leaves the index for selections in the columns.
std::optional<Survey> surveyColumns(const ExecSpace& exec, DeviceCompressedFrame& compressed, Workspace& workspace,
                                    Recoding& memory);

/// Like `encodeAns`, for the columns that `memory` has last surveyed and found reversible. It recodes them if that
/// gives fewer bytes. It returns the index for selections that goes with them.
std::vector<std::uint32_t> encodeSmallest(const ExecSpace& exec, const DeviceCompressedFrame& compressed,
                                          bool findsTracks, Workspace& workspace, Recoding& memory,
                                          Bytes<DeviceSpace>& coded);

bool isRecoded(const Bytes<MirrorSpace>& coded);

/// Like `decodeAns`, but it also leaves the attached clusters in `memory`, as a survey of the columns would.
void restoreRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
                    Workspace& workspace, Recoding& memory, DeviceCompressedFrame& compressed);

// These two give the clusters that `decodeAns` and `decompress` would, but without running O2's model. Between them lie
// columns in tpczip's own, with a header of their own. Both take the frame's `header`, and the same `withTracks`.

void decodeRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
                   bool withTracks, Workspace& workspace, DeviceCompressedFrame& own);
void decompressRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceCompressedFrame& own,
                       bool withTracks, Workspace& workspace, DeviceFrame& frame);

}  // namespace tpczip::detail
