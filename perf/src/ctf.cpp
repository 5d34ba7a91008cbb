#include "ctf/frame_decoding.hpp"
#include "ctf/recipe.hpp"
#include "suite.hpp"

namespace tpczip::perf {
namespace {

namespace ctf = detail::ctf;

/// The entries that are timed. A file with fewer entries has them read several times over, to stand for one of many
/// frames.
constexpr std::uint64_t kFrames = 16;

/// From the file, in the page cache, to columns. As in the executable, two frames a thread are decoded together.
struct PayloadDecoding {
  explicit PayloadDecoding(const std::string& path) : file(path) {
    for (std::uint64_t index = 0; file.entries() != 0 && index < kFrames; ++index) {
      const ctf::Entry& entry = entries.emplace_back(file.describe(index % file.entries()));
      if (entry.needsDictionary())
        throw std::runtime_error(path + ": needs a dictionary, which the suite does not take");
      clusters += entry.header.nStoredClusters();
    }
    if (clusters == 0) throw std::runtime_error(path + ": has no clusters");
  }

  void run(unsigned threads) {
    batch.resize(threads == 1 ? 1 : 2 * threads);
    for (std::size_t first = 0; first < entries.size(); first += batch.size()) {
      const std::span frames(batch.data(), std::min(batch.size(), entries.size() - first));
      for (std::size_t index = 0; index < frames.size(); ++index)
        frames[index].frame = {entries[first + index], file.payloads(entries[first + index]), {}};
      decodeFrames(ExecSpace(), frames, {}, threads);
      for (const ctf::FrameDecoding& frame : frames) {
        if (frame.error) std::rethrow_exception(frame.error);
      }
    }
  }

  ctf::CtfFile file;
  std::vector<ctf::Entry> entries;
  std::uint64_t clusters = 0;
  std::vector<ctf::FrameDecoding> batch;
};

}  // namespace

void addCtf(const Suite& suite) {
  if (suite.options().ctf.empty()) return;
  for (const int threads : suite.options().threads) {
    suite.add("codec/ctf_to_columns" + onThreads(threads), [&suite, threads] {
      const auto decoding = std::make_shared<PayloadDecoding>(suite.options().ctf);
      return Work{decoding->clusters, [decoding, threads](Counters&) { decoding->run(threads); }};
    });
  }
  // As in `export`, which makes the tables too.
  suite.add("codec/columns_to_ctf" + onThreads(1), [&suite] {
    const auto decoding = std::make_shared<PayloadDecoding>(suite.options().ctf);
    decoding->run(1);
    const ctf::FrameDecoding& last = decoding->batch.front();
    const ctf::Words recipe = provenRecipe(last.frame, last.columns, 1).words;
    return Work{last.columns.header.nStoredClusters(),
                [decoding, recipe](Counters&) { ctf::remakePayloads(recipe, decoding->batch.front().columns, {}, 1); }};
  });
}

}  // namespace tpczip::perf
