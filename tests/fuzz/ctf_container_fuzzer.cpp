// The input is changes to a sample CTF file.

#include <lz4.h>
#include <lzma.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "accepts.hpp"
#include "changed_sample.hpp"
#include "ctf/archive_plan.hpp"
#include "ctf/recipe.hpp"
#include "ctf/splices.hpp"
#include "ctf/writing/other_detectors.hpp"
#include "ctf/writing/tree_shape.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/recoding.hpp"

namespace {

namespace ctf = tpczip::detail::ctf;

using tpczip::test::FileBytes;
using tpczip::test::Sample;

FileBytes readSample(const std::string& name) { return tpczip::test::readShared("ctf/" + name); }

void putBigEndian(FileBytes& bytes, std::size_t at, std::size_t width, std::uint64_t value) {
  for (std::size_t byte = width; byte-- != 0; value >>= 8) bytes.at(at + byte) = static_cast<std::uint8_t>(value);
}

FileBytes asChunk(std::string_view method, const FileBytes& stream, std::size_t plainBytes) {
  FileBytes chunk(method.begin(), method.end());
  chunk.push_back(0);
  for (const std::size_t size : {stream.size(), plainBytes}) {
    for (const int shift : {0, 8, 16}) chunk.push_back(static_cast<std::uint8_t>(size >> shift));
  }
  chunk.insert(chunk.end(), stream.begin(), stream.end());
  return chunk;
}

FileBytes asItIs(const FileBytes& plain) { return plain; }

FileBytes inLz4(const FileBytes& plain) {
  constexpr std::size_t kHashBytes = 8;
  FileBytes stream(kHashBytes + plain.size());
  const auto room = static_cast<int>(plain.size());
  const auto size = static_cast<std::size_t>(LZ4_compress_default(
      reinterpret_cast<const char*>(plain.data()), reinterpret_cast<char*>(&stream[kHashBytes]), room, room));
  putBigEndian(stream, 0, kHashBytes, tpczip::detail::xxh64(&stream[kHashBytes], size));
  stream.resize(kHashBytes + size);
  return asChunk("L4", stream, plain.size());
}

FileBytes inXz(const FileBytes& plain) {
  FileBytes stream(plain.size());
  std::size_t size = 0;
  if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, plain.data(), plain.size(), stream.data(), &size,
                              stream.size()) != LZMA_OK)
    std::abort();
  stream.resize(size);
  return asChunk("XZ", stream, plain.size());
}

/// A sample whose tree is stored again at its end, in another way. Only in a plain tree can a change reach the
/// embedded baskets.
FileBytes withTree(const std::string& name, FileBytes (*store)(const FileBytes&)) {
  constexpr std::size_t kSeekAt = 18;
  FileBytes bytes = readSample(name);
  const ctf::RootFile file(tpczip::test::pathOfShared("ctf/" + name));
  const ctf::Key tree = file.keyAt(file.find("ctf")->offset);
  const FileBytes key = file.bytesAt(tree.offset, tree.keyBytes);
  const FileBytes stored = store(file.content(tree));
  const auto listed = static_cast<std::size_t>(std::ranges::find_end(bytes, key).begin() - bytes.begin());
  const std::size_t record = bytes.size();
  bytes.insert(bytes.end(), key.begin(), key.end());
  bytes.insert(bytes.end(), stored.begin(), stored.end());
  for (const std::size_t copy : {listed, record}) {
    putBigEndian(bytes, copy, sizeof(std::uint32_t), key.size() + stored.size());
    putBigEndian(bytes, copy + kSeekAt, sizeof(std::uint32_t), record);
  }
  return bytes;
}

/// As in an archive whose seal was made anew. The last words are mostly those that stand for dictionaries.
void followChangedRecipe(ctf::Words recipe, const tpczip::HostCompressedFrame& columns,
                         tpczip::test::Changes& changes) {
  for (int count = 0; count < 4 && changes.left(); ++count) {
    std::uint32_t& word = recipe[recipe.size() - 1 - changes.take(2) % recipe.size()];
    word = changes.take(changes.take(1) % 4 + 1);
  }
  tpczip::test::accepts([&] { ctf::remakePayloads(recipe, columns, {}, 1); });
  tpczip::test::accepts([&] { ctf::withoutDictionaries(recipe, columns, 1); });
}

void recodeAndRestore(const ctf::Words& recipe, tpczip::HostCompressedFrame& columns, bool findsTracks) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::detail::Recoding recoding;
  const auto survey = surveyColumns(fixture.exec, columns, fixture.host, recoding);
  if (!survey || !survey->isReversible) return;
  const auto thereAndBack = [&] {
    tpczip::Bytes<tpczip::DeviceSpace> coded;
    encodeSmallest(fixture.exec, columns, findsTracks, fixture.host, recoding, coded);
    decodeAns(fixture.exec, columns.header, coded.view, fixture.host, columns);
    ctf::remakePayloads(recipe, columns, {}, 1);
  };
  if (!tpczip::test::accepts(thereAndBack)) std::abort();
}

void checkSplices(ctf::CtfFile& file, const ctf::ArchivePlan& plan) {
  for (const auto& entryAndSplices : plan.splices) {
    const std::vector<ctf::Payload> payloads = file.payloads(file.describe(entryAndSplices.first));
    const bool fits = tpczip::test::accepts([&] {
      for (const ctf::SplicedBytes& spliced : ctf::remakeSplices(entryAndSplices.second, payloads)) {
        if (spliced.bytes != file.root().bytesAt(spliced.offset, spliced.bytes.size())) std::abort();
      }
    });
    if (!fits) std::abort();
  }
}

/// As for a new CTF file.
void readOtherDetectors(ctf::CtfFile& file) {
  const ctf::OtherDetectors others(&file);
  ctf::TreeShape shape;
  others.addBranchesTo(shape);
  others.forEachBranch("tf0", [](const std::string&, std::uint64_t, const auto& give) { give([](auto) {}); });
}

/// Whatever is accepted must come back.
void importAndRestore(const std::string& path, tpczip::test::Changes& changes) {
  constexpr std::uint64_t kMostClusters = 1'000'000;  // The executable has its memory limit here.
  ctf::CtfFile file(path);
  for (const bool framesMayStay : {false, true}) checkSplices(file, planArchive(file, framesMayStay));
  if (file.entries() == 0) return;
  tpczip::test::accepts([&] { readOtherDetectors(file); });
  ctf::FrameDecoding job;
  job.frame.entry = file.describe(0);
  if (job.frame.entry.header.nStoredClusters() > kMostClusters) return;
  job.frame.payloads = file.payloads(job.frame.entry);
  decodeFrames({}, std::span(&job, 1), {}, 1);
  if (job.error) return;
  const ctf::Recipe recipe = provenRecipe(job.frame, job.columns, 1);
  if (!tpczip::test::accepts([&] { ctf::remakePayloads(recipe.words, job.columns, {}, 1); })) std::abort();
  if (ctf::withoutDictionaries(recipe.words, job.columns, 1) != recipe.words) std::abort();
  followChangedRecipe(recipe.words, job.columns, changes);
  recodeAndRestore(recipe.words, job.columns, changes.take(1) % 2 != 0);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tpczip::test::FuzzFixture::instance();  // It starts Kokkos.
  static const std::array kSamples{
      Sample(readSample("ans1.root")),           Sample(readSample("ans1-2023.root")),
      Sample(readSample("raw-bytes.root")),      Sample(readSample("ans01-embedded.root")),
      Sample(readSample("hadd-zstd.root")),      Sample(readSample("no-tpc.root")),
      Sample(withTree("embedded.root", asItIs)), Sample(withTree("embedded.root", inLz4)),
      Sample(withTree("embedded.root", inXz)),   Sample(readSample("dictionary-split.root"))};
  tpczip::test::Changes changes(data, size);
  const std::size_t sample = changes.take(1) % kSamples.size();
  const tpczip::test::FileInMemory file(kSamples.at(sample).changedBy(changes));
  const std::string path = file.path();
  tpczip::test::accepts([&] {
    if (sample + 1 == kSamples.size()) {
      ctf::readDictionary(path);
    } else {
      importAndRestore(path, changes);
    }
  });
  return 0;
}
