#include "ctf/frame_decoding.hpp"
#include "ctf/recipe.hpp"
#include "suite.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/recoding.hpp"
#include "tpczip/mirror.hpp"
#include "tpczip/witnesses.hpp"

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

/// What `import` and `decompress` do with the file's first frame, on one thread and without the archive's file.
struct Archiving {
  Archiving(const std::string& path, bool recoded) : decoding(path), recodes(recoded) {
    decoding.entries.resize(1);
    archive();
  }

  void archive() {
    decoding.run(1);
    const ctf::FrameDecoding& read = decoding.batch.front();
    toDevice(exec, read.columns, columns);
    if (recodes) {
      const auto survey = detail::surveyColumns(exec, columns, workspace, recoding);
      if (!survey || !survey->isReversible) throw std::runtime_error("the first frame cannot be recoded");
      columns.header.digest = survey->digest;
      detail::encodeSmallest(exec, columns, false, workspace, recoding, coded);
    } else {
      adoptColumns(exec, columns, {}, workspace, frame);
      countWitnesses(exec, columns, frame, workspace);
      encodeAns(exec, columns, workspace, coded);
    }
    header = columns.header;
    decodeAns(exec, header, coded.view, workspace, columns);
    provenRecipe(read.frame, read.columns, 1);
  }

  void decode() {
    if (recodes) {
      detail::decodeRecoded(exec, header, coded.view, false, workspace, columns);
      return detail::decompressRecoded(exec, header, columns, false, workspace, frame);
    }
    decodeAns(exec, header, coded.view, workspace, columns);
    decompress(exec, columns, {}, workspace, frame);
    countWitnesses(exec, columns, frame, workspace);
  }

  PayloadDecoding decoding;
  bool recodes;
  ExecSpace exec = withThreads(1);
  Workspace workspace;
  detail::Recoding recoding;
  FrameHeader header;
  DeviceCompressedFrame columns;
  Bytes<DeviceSpace> coded;
  DeviceFrame frame;
};

void addArchiving(const Suite& suite, const std::string& name, void (Archiving::*step)()) {
  for (const bool recodes : {false, true}) {
    suite.add("codec/" + name + (recodes ? "/recoded" : "/kept") + onThreads(1), [&suite, recodes, step] {
      const auto archiving = std::make_shared<Archiving>(suite.options().ctf, recodes);
      return Work{archiving->header.nStoredClusters(), [archiving, step](Counters&) { (*archiving.*step)(); }};
    });
  }
}

}  // namespace

void addCtf(const Suite& suite) {
  if (suite.options().ctf.empty()) return;
  for (const int threads : suite.options().threads) {
    suite.add("codec/ctf_to_columns" + onThreads(threads), [&suite, threads] {
      const auto decoding = std::make_shared<PayloadDecoding>(suite.options().ctf);
      return Work{decoding->clusters, [decoding, threads](Counters&) { decoding->run(threads); }};
    });
  }
  addArchiving(suite, "ctf_to_archive", &Archiving::archive);
  addArchiving(suite, "archive_to_clusters", &Archiving::decode);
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
