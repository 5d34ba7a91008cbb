#pragma once

#include "formats/baggage.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::detail {

/// The first steps of a sink or a check that makes the payloads of an archive's CTF file again, into a frame's baggage.
/// A frame whose payloads are in the rest gets none.
template <class Sink>
class RemakesPayloads : public Sink {
 public:
  RemakesPayloads(Hdf5Source& archive, unsigned threads)
      : archive_(archive), dictionary_(archive.archive().dictionary()), threads_(threads) {}

  /// Each payload has a hash.
  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true, .provesColumns = true}; }

  /// The payloads are smaller than the columns, and so is what their splices give.
  SinkMemory examine(const std::string& name) override {
    const std::uint64_t payloads =
        (archive_.file().root.ctfEntries ? 2 : 1) * columnBytes(archive_.compressedInfo(name).header);
    return {payloads + ctf::kRestMemoryBytes, payloads};
  }

  void fetch(FrameData& frame) override {
    std::optional<ctf::Words> words = archive_.archive().recipe(frame.name);
    if (!words && needsRecipe(frame.name)) failFile("frame " + frame.name + ": was not imported from a CTF file");
    baggageOf(frame).recipe = {std::move(words).value_or(ctf::Words{})};
    baggageOf(frame).splices = archive_.archive().splices(frame.name);
  }

  void prepare(FrameData& frame) override {
    Baggage& baggage = baggageOf(frame);
    baggage.ctf.payloads.clear();
    if (!baggage.recipe.words.empty())
      baggage.ctf.payloads = ctf::remakePayloads(baggage.recipe.words, frame.columns, dictionary_, threads_);
    baggage.spliced = ctf::remakeSplices(baggage.splices, baggage.ctf.payloads);
  }

 protected:
  Hdf5Source& archive_;
  ctf::DictionaryCounts dictionary_;

 private:
  /// A frame that is, or was once, in the rest has none.
  bool needsRecipe(const std::string& frame) {
    if (!isWhole_) isWhole_ = archive_.restoresOriginal();
    if (!notes_) notes_ = archive_.archive().notes();
    return *isWhole_ && notes_->find(ctf::entryOfFrame(frame)) == nullptr;
  }

  std::optional<bool> isWhole_;
  std::optional<ctf::FrameNotes> notes_;
  unsigned threads_;
};

inline bool hasRecipes(Hdf5Source& archive) {
  const std::vector<std::string>& frames = archive.info().frames;
  return !frames.empty() && archive.archive().recipe(frames.front());
}

}  // namespace tpczip::detail
