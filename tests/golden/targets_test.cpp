// tpczip beside what ALICE O2 achieves on the simulated sample frames.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <unordered_map>

#include "frame/frame_columns.hpp"
#include "golden_file.hpp"
#include "reference/comparison.hpp"
#include "reference/reference_decoder.hpp"
#include "support/codec_on_host.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/file_writer.hpp"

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
  for (const std::uint32_t value : widened(column)) ++counts[value];
  const auto total = static_cast<double>(column.size());
  double bits = 0;
  for (const auto& [value, count] : counts) bits -= count / total * std::log2(count / total);
  return bits;
}

template <class View>
bool sameValues(const View& a, const View& b) {
  return a.size() == b.size() && (a.size() == 0 || std::memcmp(a.data(), b.data(), a.size() * sizeof(a(0))) == 0);
}

class Sample : public testing::TestWithParam<ResultsOfO2> {
 protected:
  void SetUp() override { TPCZIP_SKIP_WITHOUT_SHARED(); }
  void TearDown() override { std::filesystem::remove(archive); }

  HostFrame firstFrame() const { return readFrame(path, FileReader(path).frames().front()); }


  void expectSmaller(const char* mode, std::uint64_t ours, std::uint64_t theirs, double percent) const {
    const double saved = 100 * (1 - static_cast<double>(ours) / static_cast<double>(theirs));
    std::printf("%s, %s: %lu bytes, O2 %lu: %.2f%% smaller\n", o2.sample, mode, ours, theirs, saved);
    EXPECT_GE(saved, percent);
  }

  static constexpr std::size_t kSourceSettingsBytes = 512;  // More than the executable records.
  const ResultsOfO2& o2 = GetParam();
  const std::filesystem::path path = sharedFolder() / "frames" / o2.sample;
  const std::filesystem::path archive = testing::TempDir() + "tpczip-sample-" + std::to_string(getpid()) + ".h5";
  CodecOnHost codec{Kernels::automatic};
  std::uint64_t nStored = 0;
};

TEST_P(Sample, TrackModelIsAtLeastAsGoodAsThatOfO2) {
  const HostCompressedFrame compressed = codec.compress(firstFrame(), {});
  const FrameHeader& header = compressed.header;
  const double padBits = entropyOf(compressed.padResA);
  const double timeBits = entropyOf(compressed.timeResA);
  std::printf("%s: %lu attached (O2 %lu), %lu tracks (O2 %lu), %.2f + %.2f = %.2f bits a pair (O2 %.2f)\n", o2.sample,
              header.nAttachedClusters, o2.attached, header.nTracks, o2.tracks, padBits, timeBits, padBits + timeBits,
              o2.residualBits);
  EXPECT_GE(header.nAttachedClusters, o2.attached);
  EXPECT_LE(100 * header.nTracks, 102 * o2.tracks);
  EXPECT_LE(padBits + timeBits, o2.residualBits + 0.15);
}

TEST_P(Sample, ReferenceDecoderGivesTheSameClustersAndTracks) {
  const HostCompressedFrame compressed = codec.compress(firstFrame(), {});
  const HostFrame fast = codec.decompress(compressed, true);
  HostFrame plain;
  detail::referenceDecompress(compressed, true, plain);
  detail::forEachFrameColumn(
      fast.shape(), [](const char* name, std::uint64_t, auto& a, auto& b) { EXPECT_TRUE(sameValues(a, b)) << name; },
      fast, std::as_const(plain));
}



INSTANTIATE_TEST_SUITE_P(
    Shared, Sample,
    testing::Values(ResultsOfO2{"pbpb-2m.h5", 1'747'065, 7'758'400, 11'041'616, 917'569, 14'137, 6.89 + 7.53},
                    ResultsOfO2{"pp-500k.h5", 438'448, 2'037'344, 2'842'672, 200'590, 2'537, 6.90 + 7.38},
                    ResultsOfO2{"triggered-lowfield-200k.h5", 566'982, 2'564'960, 3'358'496, 104'968, 1'095,
                                6.42 + 7.00}));

}  // namespace
}  // namespace tpczip::test
