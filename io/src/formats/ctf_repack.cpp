#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "formats/baggage.hpp"
#include "formats/hdf5_sink.hpp"
#include "formats/hdf5_source.hpp"

namespace tpczip::detail {
namespace {

/// A compressed file that is made from another. Recipes that still have O2's embedded dictionaries lose them.
class RepackSink : public Hdf5Sink {
 public:
  RepackSink(const std::filesystem::path& path, const SinkOptions& options, Hdf5Source& origin,
             const FileReader& reader)
      : Hdf5Sink(path, FileKind::compressed, options, &reader), archive_(origin) {}

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = hasMetRecipe_}; }

  void fetch(FrameData& frame) override {
    Hdf5Sink::fetch(frame);
    std::optional<ctf::Words> words;
    if (!archive_.file().dropsCtfRecipes) words = archive_.archive().recipe(frame.name);
    if (words) hasMetRecipe_ = true;
    baggageOf(frame).recipe = {std::move(words).value_or(ctf::Words())};
  }

  void prepare(FrameData& frame) override {
    Hdf5Sink::prepare(frame);
    ctf::Words& recipe = baggageOf(frame).recipe.words;
    if (!recipe.empty()) recipe = ctf::withoutDictionaries(recipe, frame.columns, options_.io.threads);
  }

  void write(FrameData& frame) override {
    file().recipeOfNextFrame = std::exchange(baggageOf(frame).recipe, {}).words;
    Hdf5Sink::write(frame);
  }

  void copyFromPart(FrameSource& part, const std::string& name) override {
    file().recipeOfNextFrame = dynamic_cast<Hdf5Source&>(part).archive().recipe(name).value_or(ctf::Words());
    Hdf5Sink::copyFromPart(part, name);
  }

 private:
  Hdf5Source& archive_;
  std::atomic<bool> hasMetRecipe_ = false;
};

}  // namespace

std::unique_ptr<FrameSink> Hdf5Source::createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                                      const SinkOptions& options) {
  if (kind == FileKind::compressed && info_.kind == kind)
    return std::make_unique<RepackSink>(output, options, *this, reader_);
  return std::make_unique<Hdf5Sink>(output, kind, options, &reader_);
}

}  // namespace tpczip::detail
