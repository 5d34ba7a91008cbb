#include "tpczip/file_writer.hpp"

#include <algorithm>

#include "layout/frame_header.hpp"
#include "layout/own_column_writer.hpp"
#include "layout/writer_state.hpp"
#include "tpczip/internal/frame_checks.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip {

namespace {

/// Makes the groups of a frame, and gives make(path, length, view...) for each column that it has.
template <class Make, class... Frames>
std::vector<detail::ColumnWrite> clusterFileColumns(hid_t group, const FrameShape& shape, const Make& make,
                                                    const Frames&... frame) {
  const bool hasTracks = shape.tracks != 0 || shape.hits != 0;
  detail::createGroup(group, "clusters").close();
  if (hasTracks) {
    detail::createGroup(group, "tracks").close();
    detail::createGroup(group, "hits").close();
  }
  std::vector<detail::ColumnWrite> columns;
  detail::forEachFrameColumn(
      shape,
      [&](std::string_view path, std::uint64_t length, const auto&... view) {
        if (path == "clusters/attachment" ? !shape.hasAttachment : !hasTracks && !path.starts_with("clusters/")) return;
        columns.push_back(make(path, length, view...));
        if (path == "clusters/nClusters") columns.back().extents = {kSectors, kRows};
      },
      frame...);
  return columns;
}

/// 1 for each found track. Empty if the frame has none.
std::vector<std::uint8_t> foundMarksOf(const HostFrame& frame, const DecodedFrom& from) {
  const FrameHeader& header = from.header;
  const std::uint64_t tracks = frame.shape().tracks;
  if (tracks == 0 || header.nFoundTracks == 0) return {};
  checkHeader(header);
  detail::checkLength("tracks/qPt", tracks, from.tracks.empty() ? header.nTracks : from.tracks.size());
  std::vector<std::uint8_t> marks(tracks);
  for (std::size_t track = 0; track < tracks; ++track)
    marks[track] = (from.tracks.empty() ? track : from.tracks[track]) >= header.nTracks - header.nFoundTracks ? 1 : 0;
  return marks;
}

detail::Packing packingOf(const detail::WriterState& state, Encoding encoding = Encoding::columns) {
  return encoding == Encoding::ans ? detail::Packing::contiguous : state.packing();
}

void writeConditions(hid_t group, float solenoidBz, std::int32_t maxTimeBin) {
  detail::writeNumber(group, "solenoidBz", solenoidBz);
  detail::writeNumber(group, "maxTimeBin", maxTimeBin);
}

void copyInto(hid_t group, const detail::StoredClusterFrame& frame, detail::WriterState& state) {
  const ClusterFrameInfo info = frame.info(1);
  writeConditions(group, info.solenoidBz, info.maxTimeBin);
  detail::copyLosses(frame.group(), group);
  const auto copy = [&](std::string_view path, std::uint64_t /*length*/) {
    return detail::ColumnWrite(group, *frame.find(path));
  };
  std::vector<detail::ColumnWrite> columns = clusterFileColumns(group, info.shape, copy);
  if (const detail::StoredColumn* found = frame.find(detail::kFoundMarks)) columns.emplace_back(group, *found);
  state.write(columns, packingOf(state));
}

void copyInto(hid_t group, const detail::StoredCompressedFrame& frame, detail::WriterState& state) {
  const CompressedFrameInfo info = frame.info(1);
  detail::writeHeader(group, info.header, info.encoding, info.verified, info.witnesses);
  std::vector<detail::ColumnWrite> columns;
  for (const DatasetInfo& dataset : frame.datasets()) columns.emplace_back(group, *frame.find(dataset.name));
  state.write(columns, packingOf(state, info.encoding));
}

}  // namespace

FileWriter::FileWriter(const std::filesystem::path& path, FileKind kind, IoOptions options, const FileReader* origin)
    : FileWriter(path, kind, std::move(options), origin, false) {}

FileWriter::FileWriter(const std::filesystem::path& path, FileKind kind, IoOptions options, const FileReader* origin,
                       bool appends) {
  const detail::QuietHdf5 quiet;
  state_ = detail::within(path.string(), [&] {
    return std::make_unique<detail::WriterState>(path, kind, options, origin != nullptr ? origin->state_ : nullptr,
                                                 appends);
  });
}

FileWriter::FileWriter(FileWriter&&) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&&) noexcept = default;
FileWriter::~FileWriter() = default;

void FileWriter::write(const std::string& name, const HostFrame& frame, const std::optional<DecodedFrom>& from) {
  detail::WrittenClusters written{.count = frame.time.size()};
  if (from && state_->origin && state_->origin->root.kind == FileKind::compressed)
    written = {&from->header, frame.time.size(), from->kept};
  state_->addFrame(name, FileKind::clusters, written, [&](hid_t group) {
    detail::checkLengths(frame);
    writeConditions(group, frame.solenoidBz, frame.maxTimeBin);
    if (from) detail::writeLosses(group, *from, frame.time.size());
    const auto column = [&](std::string_view path, std::uint64_t length, const auto& view) {
      return detail::ColumnWrite(group, path, view.data(), length);
    };
    const std::vector<std::uint8_t> found = foundMarksOf(frame, from.value_or(DecodedFrom{}));
    std::vector<detail::ColumnWrite> columns = clusterFileColumns(group, frame.shape(), column, frame);
    if (!found.empty()) columns.emplace_back(group, detail::kFoundMarks, found.data(), found.size());
    state_->write(columns, packingOf(*state_));
  });
}

void FileWriter::write(const std::string& name, const HostCompressedFrame& compressed, bool verified,
                       const std::optional<Witnesses>& witnesses) {
  const detail::WrittenClusters written{&compressed.header, compressed.header.nDecodedClusters()};
  state_->addFrame(name, FileKind::compressed, written, [&](hid_t group) {
    detail::checkLengths(compressed);
    detail::writeHeader(group, compressed.header, Encoding::columns, verified, witnesses);
    std::vector<detail::ColumnWrite> columns;
    forEachColumn([&](ColumnInfo column,
                      const auto& view) { columns.emplace_back(group, column.name, view.data(), view.size()); },
                  compressed);
    state_->write(columns, packingOf(*state_));
  });
}

void FileWriter::write(const std::string& name, const FrameHeader& header, const Bytes<MirrorSpace>& coded,
                       bool verified, const std::optional<Witnesses>& witnesses, std::span<const std::uint32_t> reach) {
  const detail::WrittenClusters written{&header, header.nDecodedClusters()};
  state_->addFrame(name, FileKind::compressed, written, [&](hid_t group) {
    checkHeader(header);
    detail::writeHeader(group, header, Encoding::ans, verified, witnesses);
    std::vector<detail::ColumnWrite> columns{{group, "ans", coded.view.data(), coded.view.size()}};
    const auto readPart = [&](std::uint64_t offset, std::span<std::uint8_t> target) {
      std::copy_n(coded.view.data() + offset, target.size(), target.begin());
    };
    if (detail::isReachOf(header, detail::ansChecksumOf({coded.view.size(), readPart}), reach))
      columns.emplace_back(group, detail::kReachDataset, reach.data(), reach.size());
    state_->write(columns, packingOf(*state_, Encoding::ans));
  });
}

void detail::WriterState::copyFrame(ReaderState& part, const std::string& name) {
  std::optional<FrameHeader> header;
  if (kind == FileKind::compressed)
    header = part.withFrame<StoredCompressedFrame>(name, [](const auto& frame) { return frame.info(1).header; });
  const WrittenClusters written{.header = header ? &*header : nullptr,
                                .count = part.withAnyFrame(name, [](const auto& frame) { return frame.clusters(); }),
                                .isFromPart = true};
  addFrame(name, part.root.kind, written, [&](hid_t group) {
    part.withAnyFrame(name, [&](const auto& frame) {
      copyInto(group, frame, *this);
      writeOwnColumns(frame.ownColumns(), std::nullopt, part.context, "frame " + name, group, *this);
    });
  });
}

std::optional<std::uint64_t> FileWriter::commit(const std::optional<SourceRecord>& source, IfExists ifExists) {
  detail::WriterState& state = *state_;
  state.finishRoot(source);
  return detail::within(state.context.path(), [&] { return state.pending.commit(ifExists); });
}

double FileWriter::takeDeflateSeconds() { return state_->context.takeCodingSeconds(); }

}  // namespace tpczip
