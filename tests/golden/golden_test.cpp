#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "golden_file.hpp"
#include "support/codec_calls.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reference.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::test {
namespace {

HostFrame goldenInput(const std::string& name) {
  return readFrame(sharedFolder() / "golden" / (name + "-input.h5"), name);
}

void expectGoldenColumns(const GoldenFile& golden, const std::string& group, const HostCompressedFrame& columns) {
  const std::vector<std::string> stored = golden.members(group);
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        const std::string name(column.name);
        const bool isStored = std::count(stored.begin(), stored.end(), name) != 0;
        EXPECT_EQ(valuesOf(view), isStored ? golden.values(group + "/" + name) : std::vector<std::uint32_t>()) << name;
      },
      columns);
}

void expectGoldenClusters(const GoldenFile& golden, const std::string& group, const HostFrame& frame) {
  EXPECT_EQ(valuesOf(frame.nClusters), golden.values(group + "/nClusters"));
  detail::forEachClusterField(
      [&](std::string_view path, const auto& view) {
        EXPECT_EQ(valuesOf(view), golden.values(group + std::string(path.substr(path.find('/'))))) << path;
      },
      frame);
}

// Cluster v has the time v, and v or its low byte in each field that is truncated.
HostFrame frameOfEveryValue() {
  HostFrame frame;
  frame.allocate(ExecSpace(), {.clusters = 65536});
  Kokkos::deep_copy(frame.nClusters, 0);
  frame.nClusters(0) = 65536;
  for (std::uint32_t v = 0; v < 65536; ++v) {
    frame.time(v) = v;
    frame.qTot(v) = frame.qMax(v) = static_cast<std::uint16_t>(v);
    frame.sigmaPad(v) = frame.sigmaTime(v) = static_cast<std::uint8_t>(v);
    frame.pad(v) = frame.flags(v) = 0;
  }
  return frame;
}

template <class View>
void expectTableRow(const View& column, const std::vector<std::uint32_t>& table, std::uint32_t bits) {
  const std::size_t length = table.size() / 17;
  ASSERT_GE(column.size(), length);
  EXPECT_TRUE(std::equal(column.data(), column.data() + length, table.data() + bits * length)) << bits << " bits";
}

class Golden : public testing::TestWithParam<Kernels> {
 protected:
  void SetUp() override { TPCZIP_SKIP_WITHOUT_SHARED(); }

  // Both decoders must give what the reference works out from the input.
  static void expectDecodesToInput(const HostFrame& input, const HostCompressedFrame& columns) {
    const CompressionSettings settings = detail::settingsOf(columns.header);
    HostFrame byReference;
    detail::referenceDecompress(columns, false, byReference);
    for (const HostFrame& decoded : {decompressed(columns, {}, GetParam()), byReference}) {
      const detail::Comparison comparison = detail::compareWithOriginal(input, settings, decoded);
      EXPECT_TRUE(comparison.equal()) << comparison.describe();
    }
  }

  static HostCompressedFrame compressInShape(const HostFrame& input, const CompressionSettings& settings) {
    return compressed(input, settings, GetParam());
  }
};

TEST_P(Golden, CodedColumnsEqualThoseOfO2) {
  int nGroups = 0;
  for (const std::string frame : {"nominal", "lowfield"}) {
    const HostFrame input = goldenInput(frame);
    for (const char* suffix : {"-reject-none.h5", "-reject-A.h5", "-reject-B.h5", "-bits.h5"}) {
      const GoldenFile golden(frame + suffix);
      for (const std::string& group : golden.members()) {
        SCOPED_TRACE(testing::Message() << frame << suffix << ": " << group);
        const HostCompressedFrame columns = compressInShape(input, golden.settings(group));
        EXPECT_EQ(columns.header.nStoredClusters(), golden.number(group, "nStored"));
        expectGoldenColumns(golden, group, columns);
        expectDecodesToInput(input, columns);
        ++nGroups;
      }
    }
  }
  EXPECT_EQ(nGroups, 88);
}

TEST_P(Golden, ClustersFromTheTrackModelEqualThoseOfO2) {
  int nGroups = 0;
  for (const std::string frame : {"nominal", "lowfield"}) {
    const HostFrame input = goldenInput(frame);
    const GoldenFile golden(frame + "-decoded.h5");
    for (const std::string& group : golden.members()) {
      SCOPED_TRACE(testing::Message() << frame << ": " << group);
      const HostCompressedFrame columns = compressInShape(input, golden.settings(group));
      EXPECT_GT(columns.header.nAttachedClusters, 2000U);
      EXPECT_EQ(columns.header.nStoredClusters(), golden.number(group, "nStored"));
      HostFrame byReference;
      detail::referenceDecompress(columns, false, byReference);
      expectGoldenClusters(golden, group, byReference);
      expectGoldenClusters(golden, group, decompressed(columns, {}, GetParam()));
      expectDecodesToInput(input, columns);
      ++nGroups;
    }
  }
  EXPECT_EQ(nGroups, 8);
}

TEST_P(Golden, TruncationEqualsThatOfO2ForEveryValueAndBitCount) {
  const GoldenFile golden("truncation.h5");
  const auto qTot = golden.values("qTot");
  const auto qMax = golden.values("qMax");
  const auto sigma = golden.values("sigma");
  const HostFrame input = frameOfEveryValue();
  for (std::uint32_t bits = 0; bits <= 16; ++bits) {
    const HostCompressedFrame columns = compressInShape(input, lossy({.chargeBits = bits, .widthBits = 16 - bits}));
    expectTableRow(columns.qTotU, qTot, bits);
    expectTableRow(columns.qMaxU, qMax, bits);
    expectTableRow(columns.sigmaPadU, sigma, 16 - bits);
    expectTableRow(columns.sigmaTimeU, sigma, 16 - bits);
    expectDecodesToInput(input, columns);
  }
}

// O2 sorts a row in chunks of 1024 and tpczip as a whole, so the columns differ by design, but not the clusters.
TEST_P(Golden, LongRowIsSortedWholeAndHoldsTheClustersOfO2) {
  const HostFrame input = goldenInput("longrow");
  const HostCompressedFrame ours = compressInShape(input, {.truncate = true, .trackModel = false});
  const auto steps = valuesOf(ours.timeDiffU);
  const auto times = valuesOf(input.time);
  ASSERT_EQ(steps.size(), 2500U);
  EXPECT_EQ(std::accumulate(steps.begin(), steps.end(), std::uint64_t{0}), std::ranges::max(times));
  expectDecodesToInput(input, ours);

  HostCompressedFrame theirs;
  O2Reader(sharedFolder() / "golden" / "longrow-m3.o2bin", {input.solenoidBz, input.maxTimeBin})
      .read(ExecSpace(), theirs);
  ASSERT_NE(valuesOf(theirs.timeDiffU), steps);
  theirs.header = ours.header;
  expectDecodesToInput(input, theirs);
}

INSTANTIATE_TEST_SUITE_P(Shape, Golden, testing::Values(Kernels::host, Kernels::team),
                         [](const auto& shape) { return shape.param == Kernels::host ? "host" : "team"; });

}  // namespace
}  // namespace tpczip::test
