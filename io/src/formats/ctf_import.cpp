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
    LabelledSink::write(frame);
    ctf::writeRecipe(file(), frame.name, std::move(recipe.words));
    ++written_;
    if (recipe.keptPayloads == 0) return;
    warnThrough(options_.io, origin_.path() + ": frame " + frame.name + ": " + counted(recipe.keptPayloads, "payload") +
                                 " would not come back from the columns, and so the archive keeps a copy");
  }

  void copyFromPart(FrameSource& part, const std::string& name) override {
    LabelledSink::copyFromPart(part, name);
    ctf::writeRecipe(file(), name, dynamic_cast<Hdf5Source&>(part).archive().recipe(name).value_or(ctf::Words{}));
    ++written_;
  }

  SinkResult commit(const SinkEnding& ending) override {
    if (options_.isPart) return LabelledSink::commit(ending);
    if (!origin_.dictionary().path.empty()) writeDictionary(file(), origin_.dictionary().counts);
    const std::size_t entries = origin_.info().frames.size();
    if (written_ == entries) {
      writeRest(file(), origin_.file(), ending.source ? ending.source->hash : hashFile(origin_.path(), options_.io));
    } else {
      warnThrough(options_.io, path_.string() + ": has " + withCommas(written_) + " of the " +
                                   counted(entries, "frame") + " of " + origin_.path() +
                                   ", so that file cannot be restored from it");
    }
    return LabelledSink::commit(ending);
  }

 private:
  std::size_t written_ = 0;
};

}  // namespace

std::unique_ptr<FrameSink> CtfSource::createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                                     const SinkOptions& options) {
  if (kind == FileKind::clusters) return std::make_unique<LabelledSink>(output, kind, options, *this);
  return std::make_unique<CtfArchiveSink>(output, kind, options, *this);
}

}  // namespace tpczip::detail
