#include "formats/buffer_source.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/frame_data.hpp"
#include "tpczip/internal/counting_words.hpp"

namespace tpczip::detail {
namespace {

/// One of O2's flat buffers for each frame. Each gets its name as soon as it is written.
class BufferSink : public FrameSink {
 public:
  BufferSink(std::filesystem::path path, SinkOptions options, Source& origin)
      : path_(std::move(path)), options_(std::move(options)), origin_(origin) {}

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true}; }

  std::vector<std::string> accept(std::vector<std::string> names) override {
    if (names.empty()) warn("has no frames, so no buffer is written");
    if (names.size() <= 1 || options_.pathOfFrame) return names;
    throw Error(ErrorKind::badArgument,
                origin_.path() + ": has " + counted(names.size(), "frame") +
                    ", but a buffer holds one; choose one with --frames, or give a folder as the output");
  }

  /// An existing buffer is read for comparison.
  SinkMemory examine(const std::string& name) override {
    warnOfOwnColumns(name);
    if (isCompressed()) {
      const FrameHeader header = origin_.compressedInfo(name).header;
      within(origin_.path() + ": frame " + name, [&] {
        checkExportable(header);
        checkModesOfO2(header, options_.modesOfO2);
      });
      if (header.nFoundTracks != 0)
        warn("nFoundTracks: has no place in O2's buffer, where found tracks look like a tracker's");
    }
    return {bytesOfValues(origin_, name), 0};
  }

  /// A buffer has no place for a source record, so one that exists counts as done if it holds this very frame.
  void write(FrameData& frame) override {
    const std::filesystem::path path = options_.pathOfFrame ? options_.pathOfFrame(frame.name) : path_;
    const auto put = [&](IfExists ifExists) {
      return isCompressed() ? writeO2(path, frame.columns, options_.io, ifExists)
                            : writeO2(path, frame.clusters, options_.io, ifExists);
    };
    const bool always = options_.replace == Replace::always;
    if (!always && !entryExists(path) && put(IfExists::keep)) {
      wroteAny_ = true;
    } else if (always || !holds(path, frame)) {
      if (options_.replace == Replace::never) failOtherContents(path);
      options_.checkMayReplace(path, FileFormat::o2Buffer);
      put(IfExists::replace);
      wroteAny_ = true;
    }
    bytes_ += std::filesystem::file_size(path);
  }

  SinkResult commit(const SinkEnding& /*ending*/) override { return {bytes_, !wroteAny_ && bytes_ != 0}; }

 private:
  [[nodiscard]] bool isCompressed() const { return origin_.info().kind == FileKind::compressed; }
  void warn(const std::string& text) const { warnThrough(options_.io, origin_.path() + ": " + text); }

  void warnOfOwnColumns(const std::string& name) {
    auto* const hdf5 = dynamic_cast<Hdf5Source*>(&origin_);
    if (hdf5 == nullptr) return;
    std::vector<std::string> columns;
    hdf5->file().withAnyFrame(name, [&](const StoredFrame& frame) {
      for (const OwnMember& member : frame.ownColumns().members) {
        if (member.object.isDataset()) columns.push_back(member.path);
      }
    });
    if (!columns.empty())
      warn("O2's buffer has no place for columns of your own, so these are left out: " + printable(joined(columns)));
  }

  [[nodiscard]] bool holds(const std::filesystem::path& path, const FrameData& frame) const {
    const Conditions conditions = isCompressed()
                                      ? Conditions{frame.info.header.solenoidBz, frame.info.header.maxTimeBin}
                                      : Conditions{frame.clusters.solenoidBz, frame.clusters.maxTimeBin};
    try {
      return BufferSource(path, {options_.io, conditions}, isCompressed() ? O2Format::compressed : O2Format::clusters)
          .holds(frame, false);
    } catch (const Error&) {
      return false;
    }
  }

  std::filesystem::path path_;
  SinkOptions options_;
  Source& origin_;
  bool wroteAny_ = false;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<FrameSink> createBufferSink(const std::filesystem::path& path, const SinkOptions& options,
                                            Source& origin) {
  return std::make_unique<BufferSink>(path, options, origin);
}

}  // namespace tpczip::detail
