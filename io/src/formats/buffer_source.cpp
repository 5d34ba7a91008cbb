#include "formats/buffer_source.hpp"

#include <algorithm>

#include "tpczip/frame_data.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/io_context.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::detail {

BufferSource::BufferSource(const std::filesystem::path& path, const SourceOptions& options,
                           std::optional<O2Format> format)
    : Source(path, options), buffer_(path, options.conditions, options.io, format) {
  const std::string& name = options.nameOfOnlyFrame;
  if (name.empty() || name == "." || name.find('/') != std::string::npos) {
    throw Error(ErrorKind::badArgument,
                "frames: for the import of a buffer this is the one name that the frame gets, without a slash");
  }
  info_ = {.format = buffer_.format() == O2Format::dump ? FileFormat::o2Dump : FileFormat::o2Buffer,
           .kind = buffer_.format() == O2Format::compressed ? FileKind::compressed : FileKind::clusters,
           .frames = {name},
           .isFromO2 = true};
  warnOfIdleDictionary("a buffer or a dump");
}

void BufferSource::checkName(const std::string& name) const {
  if (name != info_.frames.front()) failFile(printable(path_ + ": frame " + name) + ": the file has no such frame");
}

ClusterFrameInfo BufferSource::clusterInfo(const std::string& name) {
  checkName(name);
  return buffer_.clusterInfo();
}

CompressedFrameInfo BufferSource::compressedInfo(const std::string& name) {
  checkName(name);
  return {.header = buffer_.header(), .lacksDigest = true};
}

void BufferSource::read(FrameData& frame) {
  checkName(frame.name);
  if (info_.kind == FileKind::clusters) return buffer_.read(frame.exec, frame.clusters);
  frame.info = compressedInfo(frame.name);
  buffer_.read(frame.exec, frame.columns);
}

FrameLayout BufferSource::layoutOf(FrameData& frame) {
  FrameLayout layout{.encoding = "flat"};
  if (info_.kind == FileKind::clusters) {
    layout.datasets = {{"buffer", buffer_.shape().clusters, statSource(path_).size}};
    return layout;
  }
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        layout.datasets.push_back({std::string(column.name), view.size(), view.size() * sizeof(*view.data())});
      },
      frame.columns);
  return layout;
}

bool BufferSource::holds(const FrameData& frame, bool withTracks) {
  FrameData own{info_.frames.front(), frame.exec};
  read(own);
  bool same = true;
  // By their bytes, so that a NaN equals itself.
  const auto compare = [&](const auto& a, const auto& b) {
    same = same && std::ranges::equal(std::as_bytes(std::span(a.data(), a.size())),
                                      std::as_bytes(std::span(b.data(), b.size())));
  };
  if (info_.kind == FileKind::compressed) {
    const FrameHeader& a = own.info.header;
    const FrameHeader& b = frame.info.header;
    forEachColumn([&](ColumnInfo, const auto& x, const auto& y) { compare(x, y); }, own.columns, frame.columns);
    return same && a.solenoidBz == b.solenoidBz && a.maxTimeBin == b.maxTimeBin &&
           ((a.nCompressionModes ^ b.nCompressionModes) & (kModeTruncate | kModeDifferences)) == 0;
  }
  forEachFrameColumn(
      own.clusters.shape(),
      [&](std::string_view path, std::uint64_t /*length*/, const auto& x, const auto& y) {
        if (withTracks || (path.starts_with("clusters/") && path != "clusters/attachment")) compare(x, y);
      },
      std::as_const(own.clusters), frame.clusters);
  return same && own.clusters.solenoidBz == frame.clusters.solenoidBz &&
         own.clusters.maxTimeBin == frame.clusters.maxTimeBin;
}

std::uint64_t bytesOfValues(FrameSource& source, const std::string& name) {
  return source.info().kind == FileKind::compressed ? columnBytes(source.compressedInfo(name).header)
                                                    : frameBytes(source.clusterInfo(name).shape);
}

}  // namespace tpczip::detail
