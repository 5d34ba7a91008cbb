#pragma once

#include "layout/writer_state.hpp"

namespace tpczip::detail {

/// Writes the columns below `frame`, with their entries in `order`. The bytes do not depend on how they were stored.
/// `source` is the context of the file that is read, and `place` names its frame.
void writeOwnColumns(const OwnColumns& columns, const ClusterOrder& order, IoContext& source, const std::string& place,
                     hid_t frame, WriterState& output);

/// Brings the columns of a frame of the output's origin in line with what was `written` to `frame`. Throws if that
/// would leave a dataset under `extra/` out of line.
void carryOwnColumns(StoredClusterFrame& from, const WrittenClusters& written, const std::string& place, hid_t frame,
                     WriterState& output);
void carryOwnColumns(StoredCompressedFrame& from, const WrittenClusters& written, const std::string& place, hid_t frame,
                     WriterState& output);

}  // namespace tpczip::detail
