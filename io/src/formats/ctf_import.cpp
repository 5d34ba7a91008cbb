#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "ctf/dictionary_pruning.hpp"
#include "ctf/rest_sample.hpp"
#include "formats/baggage.hpp"
#include "formats/ctf_source.hpp"
#include "formats/hdf5_sink.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/internal/counting_words.hpp"

namespace tpczip::detail {
namespace {

/// An HDF5 output whose frames get the labels and the triggers of a CTF file's entries. A part gets none of them: the
/// output adds them when it copies the part's frames.
class LabelledSink : public Hdf5Sink {
 public:
  LabelledSink(const std::filesystem::path& path, FileKind kind, const SinkOptions& options, CtfSource& origin)
      : Hdf5Sink(path, kind, options), origin_(origin) {}

  void write(FrameData& frame) override {
    Hdf5Sink::write(frame);
    if (!options_.isPart) writeLabels(file(), frame.name, baggageOf(frame).ctf);
  }

  void copyFromPart(FrameSource& part, const std::string& name) override {
    Hdf5Sink::copyFromPart(part, name);
    writeLabels(file(), name, origin_.labelsOf(name));
  }

 protected:
  CtfSource& origin_;
};

/// A compressed file that also gets all that gives the CTF file back.
class CtfArchiveSink : public LabelledSink {
 public:
  using LabelledSink::LabelledSink;

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true}; }

  SinkMemory examine(const std::string& name) override {
    return {ctf::kRestMemoryBytes, origin_.compressedInfo(name).scratchBytes - origin_.bytesReadAhead()};
  }

  /// An output that is only measured gets the plan and the dictionary that all frames together would give it.
  void begin() override {
    LabelledSink::begin();
    if (!options_.noteSampleOfRest) return;
    for (const std::string& name : origin_.info().frames) origin_.compressedInfo(name);
    notes_.resize(origin_.info().frames.size());
    plan_ = ctf::planArchive(origin_.file(), true);
  }

  void prepare(FrameData& frame) override {
    Baggage& baggage = baggageOf(frame);
    baggage.recipe = provenRecipe(baggage.ctf, frame.columns, options_.io.threads);
  }

  void pack(FrameData& frame) override {
    LabelledSink::pack(frame);
    ctf::packRecipe(baggageOf(frame).recipe.words, options_.io, *frame.packed);
  }

  void write(FrameData& frame) override {
    const std::shared_ptr<PackedChunks> packed = frame.packed;  // It also has the recipe.
    ctf::Recipe recipe = std::exchange(baggageOf(frame).recipe, {});
    if (recipe.words.empty()) throw Error(ErrorKind::badArgument, "frame " + frame.name + ": was not prepared");
    if (takeNote(frame.name, frame.info)) return frame.packed.reset();
    LabelledSink::write(frame);
    ctf::writeRecipe(file(), frame.name, std::move(recipe.words));
    if (recipe.keptPayloads == 0) return;
    warnThrough(options_.io, origin_.path() + ": frame " + frame.name + ": " + counted(recipe.keptPayloads, "payload") +
                                 " would not come back from the columns, and so the archive keeps a copy");
  }

  void copyFromPart(FrameSource& part, const std::string& name) override {
    if (takeNote(name, part.compressedInfo(name))) return;
    LabelledSink::copyFromPart(part, name);
    ctf::writeRecipe(file(), name, dynamic_cast<Hdf5Source&>(part).archive().recipe(name).value_or(ctf::Words{}));
  }

  SinkResult commit(const SinkEnding& ending) override {
    if (options_.isPart) return LabelledSink::commit(ending);
    const std::size_t entries = origin_.info().frames.size();
    if (written_ == entries || options_.noteSampleOfRest) return giveName(*smallEnoughArchive(ending));
    if (plan_)
      throw Error(ErrorKind::badArgument, path_.string() + ": did not get all the frames that it had accepted");
    if (!origin_.dictionary().path.empty()) writeDictionary(file(), origin_.dictionary().counts);
    warnThrough(options_.io, path_.string() + ": has " + withCommas(written_) + " of the " + counted(entries, "frame") +
                                 " of " + origin_.path() + ", so that file cannot be restored from it");
    return LabelledSink::commit(ending);
  }

 private:
  /// Gives whether the frame stays in the rest, and so needs nothing more.
  bool takeNote(const std::string& name, const CompressedFrameInfo& info) {
    const std::uint64_t entry = ctf::entryOfFrame(name);
    notes_.resize(origin_.info().frames.size());
    notes_.at(entry) = ctf::FrameNote::of(info);
    ++written_;
    hasPlainColumns_ = hasPlainColumns_ || info.encoding == Encoding::columns;
    if (hasPlainColumns_) plan_.reset();
    const bool willBeWhole = accepted_ == notes_.size() && !options_.isPart && !options_.mayLoseFrames;
    if (!plan_ && willBeWhole && !hasPlainColumns_) plan_ = ctf::planArchive(origin_.file(), true);
    return plan_ && plan_->stays[entry];
  }

  /// Pruning decodes all frames twice more. Beside coded frames, it pays only if the dictionary is a large part.
  void writeNeededDictionary(bool hasCodedFrames) {
    constexpr std::uint64_t kMostBytesOfFileForValue = 200;
    const ctf::DictionaryCounts& whole = origin_.dictionary().counts;
    std::uint64_t values = 0;
    for (const ctf::ExternalCounts& block : whole) values += block.counts().size();
    if (hasPlainColumns_ || (hasCodedFrames && origin_.file().root().size() > kMostBytesOfFileForValue * values))
      return writeDictionary(file(), whole);
    if (!prunedDictionary_) prunedDictionary_ = ctf::prunedDictionary(origin_.file(), whole);
    writeDictionary(file(), *prunedDictionary_);
    file().ctfEntries = origin_.file().entries();
  }

  /// Ends the file as it was planned. While the result is too large, it tries forms that add less and less to the CTF
  /// file. What the last one adds does not grow with that file's size or its number of frames.
  std::unique_ptr<WriterState> smallEnoughArchive(const SinkEnding& ending) {
    constexpr std::uint64_t kMostAddedBytes = 16'000;
    ctf::CtfFile& original = origin_.file();
    const std::uint64_t hash =
        ending.source && !ending.windows ? ending.source->hash : hashFile(origin_.path(), options_.io);
    std::unique_ptr<WriterState> smallest;
    RestSample sample;
    const auto bytesOf = [](const WriterState& archive) { return archive.pending.descriptor().size(); };
    const auto addsOver = [&](std::uint64_t bytes) { return bytesOf(*smallest) > original.root().size() + bytes; };
    const auto attempt = [&](const ctf::ArchivePlan& plan, const std::vector<ctf::FrameNote>& notes,
                             ctf::RestForm form) {
      if (isNameless(path_)) smallest.reset();  // It is written in place.
      if (!origin_.dictionary().path.empty()) writeNeededDictionary(std::ranges::count(plan.stays, false) != 0);
      sample.storedBytes = writeRest(file(), original, hash, plan, notes, form);
      std::unique_ptr<WriterState> archive = finishFile(ending);
      if (!smallest || bytesOf(*archive) < bytesOf(*smallest)) smallest = std::move(archive);
    };
    if (!plan_) plan_ = ctf::planArchive(original, false);
    if (options_.noteSampleOfRest) sample = ctf::cutDownToSample(*plan_, original);
    attempt(*plan_, notes_, ctf::RestForm::deflated);
    if (options_.noteSampleOfRest) options_.noteSampleOfRest(sample);
    if (written_ != notes_.size() || sample.sampledBytes != sample.bytes) return smallest;
    // Whoever asks for plain columns wants to read them, whatever they take.
    if (hasPlainColumns_) return smallest;
    const auto allStay = ctf::ArchivePlan::allStay(original);
    if (addsOver(0) && plan_->stays != allStay.stays) attempt(allStay, notes_, ctf::RestForm::deflated);
    if (addsOver(kMostAddedBytes)) attempt(allStay, notes_, ctf::RestForm::plain);
    if (addsOver(kMostAddedBytes)) attempt(allStay, withoutFindings(original, notes_), ctf::RestForm::plain);
    if (addsOver(kMostAddedBytes) && prunedDictionary_) {
      warnThrough(options_.io, path_.string() + ": is " + counted(bytesOf(*smallest) - original.root().size(), "byte") +
                                   " larger than " + origin_.path() + ", since it also holds that file's dictionary");
    }
    return smallest;
  }

  std::size_t written_ = 0;
  bool hasPlainColumns_ = false;
  std::vector<ctf::FrameNote> notes_;     ///< For each entry.
  std::optional<ctf::ArchivePlan> plan_;  ///< Before the end, only if frames may stay.
  std::optional<ctf::DictionaryCounts> prunedDictionary_;
};

}  // namespace

std::unique_ptr<FrameSink> CtfSource::createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                                     const SinkOptions& options) {
  if (kind == FileKind::clusters) return std::make_unique<LabelledSink>(output, kind, options, *this);
  return std::make_unique<CtfArchiveSink>(output, kind, options, *this);
}

}  // namespace tpczip::detail
