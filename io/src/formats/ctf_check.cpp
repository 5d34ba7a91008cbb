#include "formats/ctf_payloads.hpp"
#include "formats/ctf_source.hpp"
#include "tpczip/internal/counting_words.hpp"

namespace tpczip::detail {
namespace {

/// Does all that restoring an archive's CTF file would, but for the writing. With an original, it compares each byte.
class CtfCheck : public RemakesPayloads<FrameCheck> {
 public:
  CtfCheck(Hdf5Source& archive, CtfSource* original, const CheckOptions& options)
      : RemakesPayloads(archive, options.io.threads), original_(original), options_(options) {}

  std::vector<std::string> accept(std::vector<std::string> names) override {
    mustRestore_ =
        original_ != nullptr && (options_.auditedSettings || names.size() == original_->info().frames.size());
    return names;
  }

  void write(FrameData& frame) override {
    const Baggage& baggage = baggageOf(frame);
    ++frames_;
    for (const ctf::Payload& payload : baggage.ctf.payloads)
      bytesRemade_ += payload.offset ? sizeof(std::uint32_t) * payload.words.size() : 0;
    for (const ctf::SplicedBytes& spliced : baggage.spliced) bytesRemade_ += spliced.bytes.size();
    // The check of the rest covers a frame that is read from there.
    if (original_ == nullptr || archive_.file().root.isInRest(frame.name)) return;
    ctf::CtfFile& file = original_->file();
    const std::uint64_t index = ctf::entryOfFrame(frame.name);
    if (index >= file.entries()) failAgainst(archive_, frame.name, *original_, "the original has no such entry");
    if (baggage.ctf.payloads.empty()) return compareColumns(frame, file.describe(index));
    const std::vector<ctf::Payload> payloads = file.payloads(file.describe(index));
    for (std::size_t block = 0; block < ctf::kColumnBlocks; ++block) {
      const ctf::Payload& remade = baggage.ctf.payloads.at(block);
      if (remade.words != payloads[block].words || remade.offset != payloads[block].offset)
        failAgainst(archive_, frame.name, *original_, ctf::blockPlace(block) + ": differs");
    }
    for (const ctf::SplicedBytes& spliced : baggage.spliced) compareBytes(spliced.offset, spliced.bytes);
  }

  SinkResult commit(const SinkEnding& /*ending*/) override {
    if (const std::optional<ctf::Original> whole = archive_.archive().original()) {
      checkRest(*whole);
    } else if (mustRestore_) {
      failAgainst(archive_, "", *original_,
                  "it lacks the bytes round the TPC's payloads, so it cannot restore that file");
    } else {
      warnThrough(options_.io,
                  archive_.path() + ": has only some frames of its CTF file, so that cannot be restored from it");
    }
    return {};
  }

 private:
  /// For a frame without a recipe.
  void compareColumns(const FrameData& frame, const ctf::Entry& entry) {
    ctf::FrameDecoding theirs{{entry, original_->file().payloads(entry), {}}, {}, {}};
    decodeFrames(frame.exec, std::span(&theirs, 1), dictionary_, options_.io.threads);
    if (theirs.error) within(original_->file().placeOf(entry.index), [&] { std::rethrow_exception(theirs.error); });
    forEachColumn(
        [&](ColumnInfo column, const auto& ours, const auto& expected) {
          if (!std::equal(ours.data(), ours.data() + ours.size(), expected.data(), expected.data() + expected.size()))
            failAgainst(archive_, frame.name, *original_, std::string(column.name) + ": differs");
        },
        frame.columns, theirs.columns);
  }

  void compareBytes(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    const std::vector<std::uint8_t> expected = original_->file().root().bytesAt(offset, bytes.size());
    if (std::ranges::equal(expected, bytes)) return;
    const std::uint64_t first = offset + (std::ranges::mismatch(expected, bytes).in1 - expected.begin());
    failAgainst(archive_, "", *original_, "byte " + std::to_string(first) + " differs");
  }

  void checkRest(const ctf::Original& whole) {
    if (whole.entries != archive_.info().frames.size())
      failFile(archive_.path() + ": lacks frames of its CTF file, so that cannot be restored");
    const ctf::RootFile* const file = original_ != nullptr ? &original_->file().root() : nullptr;
    if (file != nullptr && file->size() != whole.bytes) {
      failAgainst(archive_, "", *original_,
                  "it has " + counted(file->size(), "byte") + ", but the archive gives " + withCommas(whole.bytes));
    }
    archive_.archive().forEachStretch([&](std::uint64_t offset, std::span<const std::uint8_t> bytes) {
      bytesRemade_ += bytes.size();
      if (file != nullptr) compareBytes(offset, bytes);
    });
    if (frames_ == whole.entries && bytesRemade_ != whole.bytes) {
      failFile(archive_.path() + ": is damaged: it gives " + withCommas(bytesRemade_) + " of the " +
               counted(whole.bytes, "byte") + " of its CTF file");
    }
  }

  CtfSource* original_;
  CheckOptions options_;
  std::uint64_t frames_ = 0;
  std::uint64_t bytesRemade_ = 0;
  bool mustRestore_ = false;  ///< All frames of an original are compared, so the archive must give that file back.
};

}  // namespace

std::unique_ptr<FrameCheck> createCheckOfRestoration(Hdf5Source& archive, const CheckOptions& options) {
  if (!archive.restoresOriginal() && !hasRecipes(archive)) return nullptr;
  return std::make_unique<CtfCheck>(archive, nullptr, options);
}

std::unique_ptr<FrameCheck> CtfSource::createCheck(Hdf5Source& copy, const CheckOptions& options) {
  return std::make_unique<CtfCheck>(copy, this, options);
}

}  // namespace tpczip::detail
