#include "formats/hdf5_source.hpp"

#include <functional>
#include <tuple>

#include "ctf/frames_in_rest.hpp"
#include "formats/ctf_source.hpp"
#include "formats/hdf5_sink.hpp"
#include "hdf5/linked_files.hpp"
#include "tpczip/frame_data.hpp"
#include "tpczip/internal/recoding.hpp"
#include "tpczip/internal/stream_sizes.hpp"

namespace tpczip::detail {

Hdf5Source::Hdf5Source(const std::filesystem::path& path, const SourceOptions& options)
    : Source(path, options), reader_(path, options.io) {
  const Root& root = file().root;
  info_ = {.format = root.kind == FileKind::clusters ? FileFormat::clusters : FileFormat::compressed,
           .kind = root.kind,
           .frames = root.frames,
           .writerVersion = root.writerVersion,
           .record = root.source,
           .missingFrames = root.missingFrames,
           .hasDamagedRoot = root.carried.damage.has_value()};
  warnOfIdleDictionary("an HDF5 file");
}

template <class Stored>
auto Hdf5Source::examine(const std::string& name) {
  IoContext& context = file().context;
  return file().withFrame<Stored>(name, [&](Stored& frame) {
    lastExamined_ = file().keepOpen(name);
    const auto found = frame.info(context.threads());
    // What is dropped gets its warning when the frame is read.
    if (!options_.io.dropUnplaced) frame.noteLosses("frame " + name, context);
    return found;
  });
}

ClusterFrameInfo Hdf5Source::clusterInfo(const std::string& name) { return examine<StoredClusterFrame>(name); }

CompressedFrameInfo Hdf5Source::compressedInfo(const std::string& name) { return examine<StoredCompressedFrame>(name); }

bool Hdf5Source::mayHaveLinks(const std::optional<std::string>& frame) {
  const QuietHdf5 quiet;
  ReaderState& state = file();
  if (!frame) {
    return within(path_, [&] {
      return linksOutsideFrames(state.file, state.root.framesGroup, std::bind_front(&Root::hasFrame, &state.root));
    });
  }
  if (state.root.isInRest(*frame)) return false;
  return state.withAnyFrame(*frame, [&](const StoredFrame& stored) {
    const auto columns = stored.columnsWithin(fileNameOf(state.file));
    return !columns || linksInFrame(state.file, stored.group(), *columns);
  });
}

void Hdf5Source::readInto(FrameData& frame, Unpacking* later) {
  if (info_.kind == FileKind::clusters)
    return file().read<StoredClusterFrame>(frame.exec, frame.name, frame.clusters, later);
  frame.info = reader_.compressedInfo(frame.name);
  frame.reach = reader_.reach(frame.name);
  frame.excerpt = reader_.readExcerpt(frame.wanted, frame.exec, frame.name, frame.coded);
  if (frame.excerpt) return;
  if (frame.info.encoding == Encoding::ans)
    return file().read<StoredCompressedFrame>(frame.exec, frame.name, frame.coded, later);
  file().read<StoredCompressedFrame>(frame.exec, frame.name, frame.columns, later);
}

Unpacking Hdf5Source::readPacked(FrameData& frame) {
  frame.inSource = file().keepOpen(frame.name);
  Unpacking inflate;
  readInto(frame, &inflate);
  if (!inflate) return {};
  return [inflate, place = path_ + ": frame " + frame.name] { within(place, inflate); };
}

ctf::Entry Hdf5Source::entryOf(const std::string& frame) {
  return file().withAnyFrame(frame, [&](const StoredFrame&) { return file().framesInRest().open(frame).entry; });
}

ctf::CtfFile* Hdf5Source::ctfFile() {
  if (ctfFile_) return &*ctfFile_;
  if (!restoresOriginal()) return nullptr;
  return &ctfFile_.emplace(path_ + ": ctf/rest", within(path_, [&] { return ctf::rootFileInRest(file()); }));
}

FrameLayout Hdf5Source::layoutOf(FrameData& frame) {
  if (file().root.isInRest(frame.name)) return layoutOfEntry(entryOf(frame.name));
  if (info_.kind == FileKind::clusters || frame.info.encoding == Encoding::columns)
    return {.encoding = "columns", .datasets = reader_.datasets(frame.name)};
  auto bytes = ansBytesByColumn(frame.info.header, {frame.coded.view.data(), frame.coded.view.size()});
  FrameLayout layout{.encoding = "ans", .overheadBytes = bytes["overhead"]};
  if (isRecoded(frame.coded)) layout.labels.emplace_back("recoded", 1);
  forEachColumn([&](ColumnInfo column) {
    const std::string name(column.name);
    layout.datasets.push_back({name, frame.info.header.count(column.length), bytes[name]});
  });
  return layout;
}

std::optional<RestorationInfo> Hdf5Source::restoration() {
  RestorationInfo sizes = archive().sizes();
  return sizes.originalBytes || sizes.recipeBytes != 0 ? std::optional(sizes) : std::nullopt;
}

void Hdf5Source::checkCarried(const std::string& frame, FileKind output) {
  file().inventory(frame);
  file().checkOwnColumns(frame);
  if (output == FileKind::compressed) std::ignore = archive().recipe(frame);
}

std::vector<Error> Hdf5Source::dropDamageOfRoot(FileKind output) {
  std::vector<Error> damages;
  ReaderState& state = file();
  try {
    state.checkCarriedByRoot();
    state.inventory(std::nullopt);
  } catch (const Error& damage) {
    state.root.carried = {};
    damages.push_back(damage);
  }
  if (output != FileKind::compressed) return damages;
  try {
    state.dropsCtfRecipes = state.dropsCtfRest = true;
    std::ignore = archive().dictionary();
    state.dropsCtfRecipes = false;
    if (archive().original()) archive().forEachStretch([](std::uint64_t, std::span<const std::uint8_t>) {});
    std::ignore = archive().notes();
    for (const std::string& frame : info_.frames) std::ignore = archive().splices(frame);
    state.dropsCtfRest = false;
  } catch (const Error& damage) {
    damages.push_back(damage);
  }
  return damages;
}

}  // namespace tpczip::detail
