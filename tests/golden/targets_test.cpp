// tpczip beside what ALICE O2 achieves on the simulated sample frames.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <unordered_map>

#include "support/codec_calls.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/file_writer.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::test {
namespace {

struct ResultsOfO2 {
  const char* sample;
  std::uint64_t stored;
  std::uint64_t bytes;
  std::uint64_t losslessBytes;
  // Of the first frame.
  std::uint64_t attached;
  std::uint64_t tracks;
  double residualBits;
};

std::ostream& operator<<(std::ostream& stream, const ResultsOfO2& results) { return stream << results.sample; }

template <class View>
double entropyOf(const View& column) {
  std::unordered_map<std::uint32_t, double> counts;
  for (const std::uint32_t value : valuesOf(column)) ++counts[value];
  const auto total = static_cast<double>(column.size());
  double bits = 0;
  for (const auto& [value, count] : counts) bits -= count / total * std::log2(count / total);
  return bits;
}

class Sample : public testing::TestWithParam<ResultsOfO2> {
 protected:
  void SetUp() override { TPCZIP_SKIP_WITHOUT_SHARED(); }
  void TearDown() override { std::filesystem::remove(archive); }

  HostFrame frameOf(const std::string& name) const {
    HostFrame frame;
    FileReader(path).read(ExecSpace(), name, frame);
    return frame;
  }

  // Writes the archive as the executable does, checks that it holds the sample, and gives its size.
  std::uint64_t archiveSample(const CompressionSettings& settings) {
    const FileReader reader(path);
    FileWriter writer(archive, FileKind::compressed, {}, &reader);
    for (const std::string& name : reader.frames()) {
      const HostFrame input = frameOf(name);
      const HostCompressedFrame columns = compressed(input, settings);
      ByteVector bytes = ansEncoded(columns);
      const Bytes<MirrorSpace> coded{MirrorView<std::uint8_t>(bytes.data(), bytes.size()), {}};
      writer.write(name, columns.header, coded, true);
      const HostFrame decoded = decompressed(ansDecoded(columns.header, bytes));
      const detail::Comparison comparison = detail::compareWithOriginal(input, settings, decoded);
      EXPECT_TRUE(comparison.equal()) << comparison.describe();
      nStored += decoded.time.size();
    }
    writer.commit(SourceRecord{.settings = std::string(kSourceSettingsBytes, ' ')});
    return std::filesystem::file_size(archive);
  }

  void expectSmaller(const char* mode, std::uint64_t ours, std::uint64_t theirs, double percent) const {
    const double saved = 100 * (1 - static_cast<double>(ours) / static_cast<double>(theirs));
    std::printf("%s, %s: %lu bytes, O2 %lu: %.2f%% smaller\n", o2.sample, mode, ours, theirs, saved);
    EXPECT_GE(saved, percent);
  }

  static constexpr std::size_t kSourceSettingsBytes = 512;  // More than the executable records.
  const ResultsOfO2& o2 = GetParam();
  const std::filesystem::path path = sharedFolder() / "frames" / o2.sample;
  const std::filesystem::path archive = testing::TempDir() + "tpczip-sample-" + std::to_string(getpid()) + ".h5";
  std::uint64_t nStored = 0;
};

TEST_P(Sample, TrackModelIsAtLeastAsGoodAsThatOfO2AndFoundTracksSaveAsMuchAndMoreOnTop) {
  const HostFrame frame = frameOf("tf0");
  const HostCompressedFrame columns = compressed(frame, kLossy);
  const FrameHeader& header = columns.header;
  const double padBits = entropyOf(columns.padResA);
  const double timeBits = entropyOf(columns.timeResA);
  std::printf("%s: %lu attached (O2 %lu), %lu tracks (O2 %lu), %.2f + %.2f = %.2f bits a pair (O2 %.2f)\n", o2.sample,
              header.nAttachedClusters, o2.attached, header.nTracks, o2.tracks, padBits, timeBits, padBits + timeBits,
              o2.residualBits);
  EXPECT_GE(header.nAttachedClusters, o2.attached);
  EXPECT_LE(100 * header.nTracks, 102 * o2.tracks);
  EXPECT_LE(padBits + timeBits, o2.residualBits + 0.15);

  HostFrame byReference;
  detail::referenceDecompress(columns, true, byReference);
  EXPECT_EQ(difference(decompressed(columns, {true, {}}), byReference), "");

  const std::size_t bytes = ansEncoded(columns).size();
  EXPECT_LE(ansEncoded(compressed(decompressed(columns), lossy({.findTracks = true}))).size(), bytes);
  EXPECT_LE(1000 * ansEncoded(compressed(frame, lossy({.findTracks = true}))).size(), 995 * bytes);
}

TEST_P(Sample, ArchiveIsMuchSmallerThanThatOfO2) {
  expectSmaller("lossy", archiveSample(kLossy), o2.bytes, o2.sample == std::string("pbpb-2m.h5") ? 13.255 : 17);
  EXPECT_EQ(nStored, o2.stored);
}

TEST_P(Sample, LosslessArchiveIsTwelvePercentSmallerThanThatOfO2) {
  expectSmaller("lossless", archiveSample(lossless()), o2.losslessBytes, 12.06);
}

// scripts/check/sanitizers leaves out tests with Million in their names.
INSTANTIATE_TEST_SUITE_P(TwoMillionClusters, Sample,
                         testing::Values(ResultsOfO2{"pbpb-2m.h5", 1'747'065, 7'758'400, 11'041'616, 917'569, 14'137,
                                                     6.89 + 7.53}));
INSTANTIATE_TEST_SUITE_P(Shared, Sample,
                         testing::Values(ResultsOfO2{"pp-500k.h5", 438'448, 2'037'344, 2'842'672, 200'590, 2'537,
                                                     6.90 + 7.38},
                                         ResultsOfO2{"triggered-lowfield-200k.h5", 566'982, 2'564'960, 3'358'496,
                                                     104'968, 1'095, 6.42 + 7.00}));

}  // namespace
}  // namespace tpczip::test
