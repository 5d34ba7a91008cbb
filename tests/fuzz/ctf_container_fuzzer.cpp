// The input is changes to a sample CTF file from the shared folder: a whole file would be too long to mutate well.

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "ctf/recipe.hpp"
#include "mutated_frame.hpp"

namespace {

namespace ctf = tpczip::detail::ctf;

std::vector<std::uint8_t> readSample(const char* name) {
  const char* chosen = std::getenv("TPCZIP_SHARED");
  const auto path = std::filesystem::path(chosen != nullptr ? chosen : "../shared") / "ctf" / name;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path.string() + " is absent");
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Whatever is accepted must come back.
void importAndRestore(const std::string& path) {
  constexpr std::uint64_t kMostClusters = 1'000'000;  // The executable has its memory limit here.
  ctf::CtfFile file(path);
  file.cuts();
  if (file.entries() == 0) return;
  ctf::FrameDecoding job;
  job.frame.entry = file.describe(0);
  if (job.frame.entry.header.nStoredClusters() > kMostClusters) return;
  job.frame.payloads = file.payloads(job.frame.entry);
  decodeFrames({}, std::span(&job, 1), {}, 1);
  if (job.error) return;
  const ctf::Recipe recipe = provenRecipe(job.frame, job.columns, {}, 1);
  try {
    ctf::remakePayloads(recipe.words, job.columns, {}, 1);
  } catch (const tpczip::Error&) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!Kokkos::is_initialized()) Kokkos::initialize();
  static const std::array kSamples{readSample("ans1.root"), readSample("ans1-2023.root"), readSample("raw-bytes.root"),
                                   readSample("dictionary-split.root")};
  tpczip::test::Changes changes(data, size);
  const std::size_t sample = changes.take(1) % kSamples.size();
  std::vector<std::uint8_t> bytes = kSamples.at(sample);
  // Most changes break the file, so an input makes only a few.
  for (std::uint32_t count = changes.take(1) % 8 + 1; count != 0 && changes.left(); --count) {
    const std::size_t at = changes.take(3) % bytes.size();
    for (std::size_t run = 0, length = changes.take(1) % 4 + 1; run < length; ++run)
      bytes[(at + run) % bytes.size()] = changes.take(1);
  }
  const tpczip::detail::Descriptor file(memfd_create("ctf", 0));
  file.write(0, bytes.data(), bytes.size());
  const std::string path = "/proc/self/fd/" + std::to_string(file.number());
  try {
    if (sample + 1 == kSamples.size()) {
      ctf::readDictionary(path);
    } else {
      importAndRestore(path);
    }
  } catch (const tpczip::Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
