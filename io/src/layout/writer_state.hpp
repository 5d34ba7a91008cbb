#pragma once

#include <span>

#include "chunks/column_writer.hpp"
#include "hdf5/tree_copy.hpp"
#include "layout/reader_state.hpp"

namespace tpczip::detail {

/// How the clusters of a new frame relate to those of the origin's frame of that name.
struct WrittenClusters {
  const FrameHeader* header = nullptr;  ///< Of the frame, or of what it was decoded from. Null if that is unknown.
  std::uint64_t count = 0;
  std::span<const std::uint8_t> kept{};  ///< As in DecodedFrom.
  bool isFromPart = false;  ///< Which has the own columns already. A part of a cluster file gives no header.
};

struct WriterState {
  WriterState(const std::filesystem::path& path, FileKind fileKind, IoOptions options,
              std::shared_ptr<ReaderState> carriedFrom, bool appends)
      : context(path, std::move(options)),
        kind(fileKind),
        origin(std::move(carriedFrom)),
        pending(path, context.readers(origin ? origin->context.path() : "")),
        driver(pending),
        extended(appends ? pending.startAsCopy() : Descriptor()),
        file(appends ? reopenHdf5File(driver) : createHdf5File(driver)),
        frames(openFrames()) {}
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
  void addFrame(const std::string& name, FileKind frameKind, const WrittenClusters& written,
                const std::function<void(hid_t)>& fill);
  /// Adds a frame of a part with the same options, with the same bytes as if it had been written here.
  void copyFrame(ReaderState& part, const std::string& name);
  /// Ends a part. It does not wait for the disk: the part's hash tells one that a crash has torn.
  void commitPart(const std::string& note);
  /// Writes the root, carries the origin's along, and closes the HDF5 file.
  void finishRoot(const std::optional<SourceRecord>& source);

  /// After each change to what the root or a frame carries.
  void seal(hid_t group) const {
    if (kind == FileKind::compressed) sealCarried(group, context);
  }

  void checkProgress() const {
    driver.check();
    context.poll();
  }

  [[nodiscard]] Packing packing() const { return packingAtLevel(context.deflateLevel()); }

  void write(const std::vector<ColumnWrite>& columns, Packing packing) {
    writeColumns(columns, packing, context, [this] { checkProgress(); }, packedAhead.lock().get());
  }

  IoContext context;
  FileKind kind;
  std::shared_ptr<ReaderState> origin;
  PendingFile pending;
  OutputDriver driver;
  Descriptor extended;  ///< The file that the output started as, if any. It is locked against other writers.
  Handle file;
  Handle frames;
  std::weak_ptr<const PackedChunks> packedAhead;  ///< Of the frame that is being written.
  /// Unless it is empty, the next frame gets it in the place of the origin's recipe, and does so in a part too.
  std::vector<std::uint32_t> recipeOfNextFrame;
  bool isUsable = true;
  bool isPart = false;  ///< Of the origin it takes only the user's own columns. The join carries the rest.
  std::size_t framesOfOrigin = 0;
  std::optional<std::uint64_t> ctfEntries;  ///< As in Root.
  std::vector<std::string> missingFrames;   ///< Those that a salvage leaves out.

 private:
  [[nodiscard]] Handle openFrames() const;
  void checkNewFrame(const std::string& name, FileKind frameKind) const;
  void carry(const Carried& carried, hid_t target, const std::string& place);

  SharedObjects shared_;
};

}  // namespace tpczip::detail
