#pragma once

#include "formats/baggage.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::detail {

/// The first steps of a sink or a check that makes the payloads of an archive's CTF file again, into a frame's baggage.
template <class Sink>
class RemakesPayloads : public Sink {
 public:
  RemakesPayloads(Hdf5Source& archive, unsigned threads)
      : archive_(archive), dictionary_(archive.archive().dictionary()), threads_(threads) {}

  /// Each payload has a hash.
  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true, .provesColumns = true}; }

  /// The payloads are smaller than the columns.
  SinkMemory examine(const std::string& name) override {
    const std::uint64_t payloads = columnBytes(archive_.compressedInfo(name).header);
    return {payloads + ctf::kRestMemoryBytes, payloads};
  }

  void fetch(FrameData& frame) override {
    std::optional<ctf::Words> words = archive_.archive().recipe(frame.name);
    if (!words) failFile("frame " + frame.name + ": was not imported from a CTF file");
    baggageOf(frame).recipe = {std::move(*words)};
  }

  void prepare(FrameData& frame) override {
    Baggage& baggage = baggageOf(frame);
    baggage.ctf.payloads = ctf::remakePayloads(baggage.recipe.words, frame.columns, dictionary_, threads_);
  }

 protected:
  Hdf5Source& archive_;

 private:
  ctf::DictionaryCounts dictionary_;
  unsigned threads_;
};

inline bool hasRecipes(Hdf5Source& archive) {
  const std::vector<std::string>& frames = archive.info().frames;
  return !frames.empty() && archive.archive().recipe(frames.front());
}

}  // namespace tpczip::detail
