#include <map>

#include "formats/ctf_payloads.hpp"
#include "formats/ctf_stream.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::detail {
namespace {

/// The CTF file that an archive was made from. It gets its name only if it has the original's hash.
class CtfSink : public RemakesPayloads<FrameSink> {
 public:
  CtfSink(const std::filesystem::path& path, const SinkOptions& options, Hdf5Source& archive, ctf::Original original)
      : RemakesPayloads(archive, options.io.threads),
        options_(options),
        context_(path, options.io),
        original_(original) {}

  std::vector<std::string> accept(std::vector<std::string> names) override {
    if (names.size() != archive_.info().frames.size())
      throw Error(ErrorKind::badArgument, "frames: a CTF file can only be restored whole");
    if (names.size() != original_.entries) failFile("lacks frames of its CTF file, so that cannot be restored");
    if (options_.stream) return names;
    isDone_ = options_.replace != Replace::always && isRestoredAlready();
    if (isDone_) return {};
    options_.checkMayReplace(context_.path(), FileFormat::root);
    return names;
  }

  void write(FrameData& frame) override {
    std::vector<ctf::Payload> payloads = std::exchange(baggageOf(frame).ctf.payloads, {});
    const std::vector<ctf::SplicedBytes> splices = std::exchange(baggageOf(frame).spliced, {});
    std::multimap<std::uint64_t, std::span<const std::byte>> cuts;  // In the file's order, which a stream needs.
    for (ctf::Payload& payload : payloads) {
      if (!payload.offset) continue;
      ctf::swapBytes(payload.words);
      cuts.emplace(*payload.offset, std::as_bytes(std::span(payload.words)));
    }
    for (const ctf::SplicedBytes& spliced : splices)
      cuts.emplace(spliced.offset, std::as_bytes(std::span(spliced.bytes)));
    for (const auto& [offset, bytes] : cuts) put(offset, bytes);
  }

  SinkResult commit(const SinkEnding& ending) override {
    if (!ending.missingFrames.empty()) {
      failFile(
          "has damaged frames, and a CTF file can only be restored whole; with --format buffer and a folder, "
          "--salvage writes the others as buffers");
    }
    if (options_.stream) {
      stream().finish(original_);
    } else if (!isDone_ && !finish()) {
      isDone_ = isRestoredAlready();
    }
    return {original_.bytes, isDone_};
  }

 private:
  PendingFile& file() { return file_ ? *file_ : file_.emplace(context_.path(), context_.readers()); }

  CtfStream& stream() {
    return stream_ ? *stream_ : stream_.emplace(*options_.stream, context_.path(), archive_.archive());
  }

  void put(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (options_.stream) return stream().putCut(offset, bytes);
    within(context_.path(), [&] { file().write(offset, bytes.data(), bytes.size()); });
  }

  // Zeros are left as holes, which take no room on most file systems.
  void putSparsely(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    constexpr std::size_t kBlock = std::size_t{1} << 20;
    for (std::size_t done = 0; done < bytes.size(); done += kBlock) {
      const auto block = bytes.subspan(done, std::min(kBlock, bytes.size() - done));
      const bool isZero = block.front() == 0 && std::equal(block.begin() + 1, block.end(), block.begin());
      if (!isZero) put(offset + done, std::as_bytes(block));
    }
  }

  /// Gives false if the name was taken and that file was kept.
  bool finish() {
    archive_.archive().forEachStretch(std::bind_front(&CtfSink::putSparsely, this));
    const ctf::FileEntry entry = archive_.archive().entry();
    return within(context_.path(), [&] {
      file().resize(original_.bytes);
      if (hashContents(file().descriptor(), context_) != original_.hash)
        failFile("would not have the original's hash: the archive is damaged, or lacks a frame");
      file().setModeAndTime(entry.mode, entry.time);
      return file().commit(ifExistsFor(options_)).has_value();
    });
  }

  /// Throws if another file has the output's name.
  [[nodiscard]] bool isRestoredAlready() const {
    const std::string& path = context_.path();
    if (!entryExists(path)) return false;
    if (statSource(path).size == original_.bytes && hashFile(path, options_.io) == original_.hash) return true;
    // A CTF file has no source record, so nothing shows that it is a stale output and not some other original.
    failOtherContents(path);
  }

  SinkOptions options_;
  IoContext context_;
  ctf::Original original_;
  std::optional<PendingFile> file_;
  std::optional<CtfStream> stream_;
  bool isDone_ = false;
};

}  // namespace

std::unique_ptr<FrameSink> createCtfSink(const std::filesystem::path& path, const SinkOptions& options,
                                         Hdf5Source& archive) {
  if (const auto original = archive.archive().original())
    return std::make_unique<CtfSink>(path, options, archive, *original);
  failFile(hasRecipes(archive)
               ? "has only some frames of its CTF file, so that cannot be restored"
               : "holds no whole CTF file, so there is none to restore; --format buffer gives flat buffers");
}

}  // namespace tpczip::detail
