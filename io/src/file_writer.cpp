#include "tpczip/file_writer.hpp"

#include "chunks/column_writer.hpp"
#include "frame/checks.hpp"
#include "hdf5/tree_copy.hpp"
#include "layout/frame_header.hpp"
#include "reader_state.hpp"

namespace tpczip {
namespace detail {

struct WriterState {
  WriterState(const std::filesystem::path& path, FileKind fileKind, IoOptions options,
              std::shared_ptr<ReaderState> carriedFrom)
      : context(path, std::move(options)),
        kind(fileKind),
        origin(std::move(carriedFrom)),
        pending(path),
        driver(pending),
        file(createHdf5File(driver)),
        frames(createGroup(file, "frames")) {}
  WriterState(const WriterState&) = delete;
  WriterState& operator=(const WriterState&) = delete;
  ~WriterState() { driver.discard(); }

  /// Runs one step of the writing. A failed write is the cause of whatever else went wrong, so it is named instead.
  template <class Work>
  void step(const Work& work) {
    if (!std::exchange(isUsable, false)) throw std::logic_error("a FileWriter was used after an error or its commit");
    const QuietHdf5 quiet;
    const auto checkWrites = [&] { within(context.path(), [&] { driver.check(); }); };
    try {
      work();
    } catch (const Error&) {
      checkWrites();
      throw;
    }
    checkWrites();
    isUsable = true;
  }

  /// Calls fill(group) for a new frame, and then carries along what the origin's frame of that name has.
  template <class Fill>
  void addFrame(const std::string& name, FileKind frameKind, const Fill& fill) {
    step([&] {
      Handle group = within(context.path() + ": frame " + name, [&] {
        checkNewFrame(name, frameKind);
        Handle created = createGroup(frames, name);
        fill(created);
        return created;
      });
      if (origin && origin->root.hasFrame(name)) {
        origin->withAnyFrame(
            name, [&](StoredFrame& frame) { carry(frame.carried(origin->root.kind), group, "frame " + name); });
      }
      within(context.path(), [&] { group.close(); });
    });
  }

  void checkNewFrame(const std::string& name, FileKind frameKind) const {
    if (frameKind != kind) throw Error(ErrorKind::badArgument, "does not belong in this kind of file");
    if (name.empty() || name == "." || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      throw Error(ErrorKind::badArgument, "a frame's name must not be empty or \".\", or contain \"/\"");
    }
    if (checked(H5Lexists(frames, name.c_str(), H5P_DEFAULT), kCannotWrite) != 0) {
      throw Error(ErrorKind::badArgument, "the file has a frame of this name already");
    }
  }

  void checkProgress() const {
    driver.check();
    context.poll();
  }

  void write(const std::vector<ColumnWrite>& columns, Packing packing) {
    writeColumns(columns, packing, context, [this] { checkProgress(); });
  }

  /// `target` has the format's own attributes already. One of the user's with such a name gives way.
  void carry(const Carried& carried, hid_t target, const std::string& place) {
    Handle holder;
    if (kind == FileKind::compressed && !carried.attributes.empty()) holder = createGroup(target, "inputAttributes");
    const hid_t owner = holder.isOpen() ? static_cast<hid_t>(holder) : target;
    for (const std::string& name : carried.attributes) {
      std::string newName = name;
      while (checked(H5Aexists(owner, newName.c_str()), kCannotWrite) != 0) newName.insert(0, "previous.");
      if (within(name, [&] { return copyAttribute(carried.attributeOwner, name, owner, newName); })) continue;
      origin->context.warn(place, "the attribute " + name + " holds references and is lost");
    }
    if (holder.isOpen()) holder.close();
    if (carried.extra) copyTree(*carried.extra, target, "extra", origin->context, place, [this] { checkProgress(); });
  }

  IoContext context;
  FileKind kind;
  std::shared_ptr<ReaderState> origin;
  PendingFile pending;
  OutputDriver driver;
  Handle file;
  Handle frames;
  bool isUsable = true;
};

}  // namespace detail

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
  state.step([&] {
    detail::within(state.context.path(), [&] { detail::writeRootAttributes(state.file, state.kind, source); });
    if (state.origin) {
      detail::within(state.origin->context.path(), [&] { state.carry(state.origin->root.carried, state.file, ""); });
    }
    detail::within(state.context.path(), [&] {
      state.frames.close();
      state.file.close();
    });
  });
  state.isUsable = false;
  return detail::within(state.context.path(), [&] { return state.pending.commit(ifExists); });
}

double FileWriter::takeDeflateSeconds() { return state_->context.takeCodingSeconds(); }

}  // namespace tpczip
