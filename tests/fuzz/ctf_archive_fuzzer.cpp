// What only an archive of version 2 has: the runs in a compressed basket, the splices, and the notes of frames.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <tuple>

#include "accepts.hpp"
#include "chunks/filters.hpp"
#include "ctf/frame_notes.hpp"
#include "ctf/splices.hpp"

namespace {

namespace ctf = tpczip::detail::ctf;
using tpczip::test::accepts;

/// Each run must be where it is said to be.
void findRunsIn(std::span<const std::uint8_t> plain, int level) {
  constexpr std::size_t kHeaderBytes = 9;
  std::vector<std::uint8_t> chunk(kHeaderBytes + tpczip::detail::Deflater::bound(plain.size()));
  const std::size_t streamBytes = tpczip::detail::Deflater(level).deflate(plain, plain.size(), &chunk[kHeaderBytes]);
  chunk.resize(kHeaderBytes + streamBytes);
  const std::uint64_t sizes = streamBytes | plain.size() << 24;
  std::copy_n("ZL", 2, chunk.begin());
  std::memcpy(&chunk[3], &sizes, kHeaderBytes - 3);
  const ctf::UnpackedRecord record = ctf::findLiteralRuns(chunk, static_cast<std::uint32_t>(plain.size()));
  ctf::CodeLengths asTheyAre{};
  asTheyAre.fill(8);
  for (const ctf::LiteralRun& run : record.runs) {
    const ctf::CodeLengths& lengths = run.code == 0 ? asTheyAre : record.codes.at(run.code - 1);
    const std::vector<std::uint32_t> words = ctf::codeWordsOf(lengths);
    std::uint64_t at = run.firstBit;
    for (const std::uint8_t literal : plain.subspan(run.start, run.count)) {
      const std::uint32_t word = run.code == 0 ? literal : words[literal];
      for (std::uint32_t bit = 0; bit < lengths[literal]; ++bit, ++at) {
        if ((chunk.at(at / 8) >> at % 8 & 1U) != (word >> bit & 1)) std::abort();
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < sizeof(std::uint32_t)) return 0;
  findRunsIn({data, size}, 1 + data[0] % 9);
  ctf::Words words(size / sizeof(std::uint32_t));
  std::memcpy(words.data(), data, sizeof(std::uint32_t) * words.size());
  std::vector<ctf::Payload> payloads(2, {ctf::Words(1000), {}});
  std::iota(payloads[1].words.begin(), payloads[1].words.end(), 0x01020304);
  accepts([&] { std::ignore = ctf::remakeSplices(words, payloads); });
  accepts([&] {
    const ctf::FrameNotes notes(words);
    if (notes.words() != words) std::abort();
    if (const ctf::FrameNote* const note = notes.find(data[0])) std::ignore = note->infoOf({});
  });
  return 0;
}
