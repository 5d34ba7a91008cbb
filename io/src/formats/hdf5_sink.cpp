#include "formats/hdf5_sink.hpp"

#include "formats/hdf5_source.hpp"
#include "hdf5/arrays.hpp"
#include "tpczip/frame_data.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {

Hdf5Sink::Hdf5Sink(std::filesystem::path path, FileKind kind, SinkOptions options, const FileReader* origin)
    : path_(std::move(path)), kind_(kind), options_(std::move(options)), origin_(origin) {
  if (options_.replace != Replace::never && !options_.isPart)
    options_.checkMayReplace(path_, kind == FileKind::clusters ? FileFormat::clusters : FileFormat::compressed);
  if (options_.appends && (kind != FileKind::clusters || Hdf5Source(path_, {}).info().kind != kind))
    throw Error(ErrorKind::badArgument, path_.string() + ": frames can only be added to a cluster file");
}

FileWriter& Hdf5Sink::writer() {
  if (!writer_) {
    writer_ = FileWriter(path_, kind_, options_.io, origin_, options_.appends);
    writer_->state_->isPart = options_.isPart;
  }
  return *writer_;
}

std::vector<std::string> Hdf5Sink::accept(std::vector<std::string> names) {
  accepted_ = names.size();
  return names;
}

bool Hdf5Sink::leavesInRest(const std::string& name, Encoding encoding) {
  ReaderState* const origin = file().origin.get();
  if (origin == nullptr || !origin->root.ctfEntries || accepted_ != origin->root.frames.size()) return false;
  if (encoding != Encoding::ans || options_.isPart || options_.mayLoseFrames) return false;
  if (!notesOfOrigin_) notesOfOrigin_ = ctf::Archive(*origin).notes();
  if (notesOfOrigin_->find(ctf::entryOfFrame(name)) == nullptr) return false;
  origin->context.settleLosses(true);
  ++file().framesOfOrigin;
  return hasLeftFrames_ = true;
}

void Hdf5Sink::writeMoreColumn(const std::string& frame, const Array& column) {
  WriterState& state = file();
  state.step([&] {
    within(path_.string() + ": frame " + frame + ": " + column.name, [&] {
      if (column.shape.empty()) throw Error(ErrorKind::badArgument, "is a single value, and not a column");
      const std::filesystem::path path = column.name;
      const Handle parent = groupAt(state.frames, frame / path.parent_path());
      const PackedArray packed(column, column.shape.size());
      const Extents extents(column.shape.begin(), column.shape.end());
      state.write({{parent, path.filename().string(), packed.type, H5P_DEFAULT, packed.values.data(), extents}},
                  state.packing());
    });
  });
}

// Under extra/, so that every file that is made from this one has it too.
void Hdf5Sink::writeRecordOfSkim(const std::string& settings, const std::vector<Window>& windows) {
  WriterState& state = file();
  state.step([&] {
    within(path_.string(), [&] {
      Handle group = groupAt(state.file, "extra/skim");
      writeText(group, "settings", settings);
      state.write({{group, "windows", H5T_STD_U64LE, H5P_DEFAULT, windows.data(), {windows.size(), 2}}},
                  Packing::checksummed);
      group.close();
    });
  });
}

void Hdf5Sink::pack(FrameData& frame) {
  frame.packed = std::make_shared<PackedChunks>();
  const int level = options_.io.deflateLevel;
  const auto add = [&](const auto& view) { frame.packed->add(view.data(), view.size(), packingAtLevel(level), level); };
  if (kind_ == FileKind::clusters) {
    forEachFrameColumn({}, [&](std::string_view, std::uint64_t, const auto& view) { add(view); }, frame.clusters);
  } else if (frame.info.encoding == Encoding::columns) {
    forEachColumn([&](ColumnInfo, const auto& view) { add(view); }, frame.columns);
  }
  frame.packed->pack(options_.io.threads);
}

void Hdf5Sink::write(FrameData& frame) {
  // They go with this call, or the next frame in the same memory would be taken for this one.
  const std::shared_ptr<PackedChunks> packed = std::exchange(frame.packed, nullptr);
  file().packedAhead = packed;
  const CompressedFrameInfo& info = frame.info;
  if (kind_ == FileKind::compressed && leavesInRest(frame.name, info.encoding)) return;
  if (kind_ == FileKind::clusters) {
    writer().write(frame.name, frame.clusters, frame.decodedFrom);
    for (const Array& column : frame.moreColumns) writeMoreColumn(frame.name, column);
  } else if (info.lacksDigest) {
    throw Error(ErrorKind::badArgument, "frame " + frame.name + ": has no digest yet; adoptColumns gives it one");
  } else if (frame.excerpt) {
    throw Error(ErrorKind::badArgument, "frame " + frame.name + ": only a selection of it was read");
  } else if (info.encoding == Encoding::ans) {
    writer().write(frame.name, info.header, frame.coded, info.verified, info.witnesses, frame.reach);
  } else {
    writer().write(frame.name, frame.columns, info.verified, info.witnesses);
  }
}

void Hdf5Sink::copyFromPart(FrameSource& part, const std::string& name) {
  if (kind_ == FileKind::compressed && leavesInRest(name, part.compressedInfo(name).encoding)) return;
  file().copyFrame(dynamic_cast<Hdf5Source&>(part).file(), name);
}

SinkResult Hdf5Sink::commit(const SinkEnding& ending) {
  if (options_.isPart) {
    file().commitPart(ending.noteOfPart);
    return {};
  }
  if (hasLeftFrames_ && file().framesOfOrigin != accepted_)
    throw Error(ErrorKind::badArgument, path_.string() + ": did not get all the frames that it had accepted");
  return giveName(*finishFile(ending));
}

std::unique_ptr<WriterState> Hdf5Sink::finishFile(const SinkEnding& ending) {
  file().missingFrames = ending.missingFrames;
  if (ending.windows) writeRecordOfSkim(ending.source.value_or(SourceRecord{}).settings, *ending.windows);
  file().finishRoot(ending.source);
  std::unique_ptr<WriterState> finished = std::move(writer().state_);
  writer_.reset();
  return finished;
}

SinkResult Hdf5Sink::giveName(WriterState& finished) const {
  const std::optional<std::uint64_t> bytes =
      within(path_.string(), [&] { return finished.pending.commit(ifExistsFor(options_)); });
  return {bytes.value_or(0), !bytes};
}

}  // namespace tpczip::detail
