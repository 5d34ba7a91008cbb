#include "tpczip/file_writer.hpp"

#include "frame/checks.hpp"
#include "layout/frame_header.hpp"
#include "writer_state.hpp"

namespace tpczip {

namespace {

std::vector<detail::ColumnWrite> clusterFileColumns(hid_t group, const HostFrame& frame) {
  const FrameShape shape = frame.shape();
  const bool hasTracks = shape.tracks != 0 || shape.hits != 0;
  detail::createGroup(group, "clusters").close();
  if (hasTracks) {
    detail::createGroup(group, "tracks").close();
    detail::createGroup(group, "hits").close();
  }
  std::vector<detail::ColumnWrite> columns;
  detail::forEachFrameColumn(
      shape,
      [&](std::string_view path, std::uint64_t length, const auto& view) {
        if (path == "clusters/attachment" ? !shape.hasAttachment : !hasTracks && !path.starts_with("clusters/")) return;
        columns.emplace_back(group, path, view.data(), length);
        if (path == "clusters/nClusters") columns.back().extents = {kSectors, kRows};
      },
      frame);
  return columns;
}

}  // namespace

FileWriter::FileWriter(const std::filesystem::path& path, FileKind kind, IoOptions options, const FileReader* origin) {
  const detail::QuietHdf5 quiet;
  state_ = detail::within(path.string(), [&] {
    return std::make_unique<detail::WriterState>(path, kind, options, origin != nullptr ? origin->state_ : nullptr);
  });
}

FileWriter::FileWriter(FileWriter&&) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&&) noexcept = default;
FileWriter::~FileWriter() = default;

void FileWriter::write(const std::string& name, const HostFrame& frame, const std::optional<DecodedFrom>& from) {
  state_->addFrame(name, FileKind::clusters, [&](hid_t group) {
    detail::checkLengths(frame);
    detail::writeNumber(group, "solenoidBz", frame.solenoidBz);
    detail::writeNumber(group, "maxTimeBin", frame.maxTimeBin);
    if (from) detail::writeLosses(group, *from, frame.time.size());
    state_->write(clusterFileColumns(group, frame),
                  state_->context.deflateLevel() == 0 ? detail::Packing::contiguous : detail::Packing::deflated);
  });
}

void FileWriter::write(const std::string& name, const HostCompressedFrame& compressed, bool verified) {
  state_->addFrame(name, FileKind::compressed, [&](hid_t group) {
    detail::checkLengths(compressed);
    detail::writeHeader(group, compressed.header, Encoding::columns, verified);
    std::vector<detail::ColumnWrite> columns;
    forEachColumn([&](ColumnInfo column,
                      const auto& view) { columns.emplace_back(group, column.name, view.data(), view.size()); },
                  compressed);
    state_->write(columns,
                  state_->context.deflateLevel() == 0 ? detail::Packing::checksummed : detail::Packing::deflated);
  });
}

void FileWriter::write(const std::string& name, const FrameHeader& header, const Bytes<MirrorSpace>& coded,
                       bool verified) {
  state_->addFrame(name, FileKind::compressed, [&](hid_t group) {
    checkHeader(header);
    detail::writeHeader(group, header, Encoding::ans, verified);
    state_->write({{group, "ans", coded.view.data(), coded.view.size()}}, detail::Packing::contiguous);
  });
}

std::optional<std::uint64_t> FileWriter::commit(const std::optional<SourceRecord>& source, IfExists ifExists) {
  detail::WriterState& state = *state_;
  state.finishRoot(source);
  return detail::within(state.context.path(), [&] { return state.pending.commit(ifExists); });
}

double FileWriter::takeDeflateSeconds() { return state_->context.takeCodingSeconds(); }

}  // namespace tpczip
