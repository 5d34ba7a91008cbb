#pragma once

#include <string>
#include <string_view>

#include "tpczip/columns.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {

[[noreturn]] inline void failData(const std::string& message) { throw Error(ErrorKind::badData, message); }

/// Throws for an id that this release does not know. True if the model may lose or clamp a cluster.
bool checkTrackModel(std::uint32_t id);

void checkLength(std::string_view column, std::uint64_t actual, std::uint64_t expected);

template <class Space>
void checkLengths(const Frame<Space>& frame) {
  checkLimits(frame.shape());
  forEachFrameColumn(
      frame.shape(),
      [](const char* name, std::uint64_t length, const auto& view) { checkLength(name, view.size(), length); }, frame);
}

template <class Space>
void checkLengths(const CompressedFrame<Space>& frame) {
  checkHeader(frame.header);
  forEachColumn([&](ColumnInfo column,
                    const auto& view) { checkLength(column.name, view.size(), frame.header.count(column.length)); },
                frame);
}

}  // namespace tpczip::detail
