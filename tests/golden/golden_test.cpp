#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "io/plain_hdf5.hpp"
#include "support/codec_calls.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reference.hpp"
#include "tpczip/internal/setting_names.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::test {
namespace {

HostFrame goldenInput(const std::string& name) {
  HostFrame frame;
  FileReader(sharedFolder() / "golden" / (name + "-input.h5")).read(ExecSpace(), name, frame);
  return frame;
}

/// A file of O2's output. Each group holds the result of one setting, and has a name like m3-time-A-q4-w3.
PlainHdf5 goldenFile(const std::string& name) { return PlainHdf5(sharedFolder() / "golden" / name, H5F_ACC_RDONLY); }

CompressionSettings settingsOfGroup(const PlainHdf5& golden, const std::string& group) {
  const auto number = [&](const char* name) { return static_cast<std::uint32_t>(golden.number(group, name)); };
  const auto choice = [&](const auto& names, std::size_t from) {
    return std::ranges::find(names, group.substr(from, group.find('-', from) - from)) - names.begin();
  };
  const std::size_t order = group.find('-') + 1;
  return {.truncate = (number("modes") & kModeTruncate) != 0,
          .differences = (number("modes") & kModeDifferences) != 0,
          .trackModel = (number("modes") & kModeTrackModel) != 0,
          .sortOrder = static_cast<SortOrder>(choice(detail::kSortOrderNames, order)),
          .rejection = static_cast<Rejection>(choice(detail::kRejectionNames, group.find('-', order) + 1)),
          .chargeBits = number("bitsCharge"),
          .widthBits = number("bitsWidth")};
}

/// O2's empty columns are not stored.
template <class View>
void expectGolden(const PlainHdf5& golden, const std::string& dataset, const View& view) {
  const std::vector<double> expected = golden.has(dataset) ? golden.get(dataset) : std::vector<double>();
  EXPECT_EQ(std::vector<double>(view.data(), view.data() + view.size()), expected) << dataset;
}

HostCompressedFrame compressedInBothShapes(const HostFrame& input, const CompressionSettings& settings) {
  HostCompressedFrame columns = compressed(input, settings, Kernels::host);
  EXPECT_EQ(difference(compressed(input, settings, Kernels::team), columns), "");
  return columns;
}

/// All three decoders must give what the reference works out from the input. Gives those clusters.
HostFrame expectDecodesToInput(const HostFrame& input, const HostCompressedFrame& columns) {
  HostFrame decoded;
  detail::referenceDecompress(columns, false, decoded);
  for (const Kernels kernels : {Kernels::host, Kernels::team})
    EXPECT_EQ(difference(decompressed(columns, {}, kernels), decoded), "");
  const detail::Comparison comparison = detail::compareWithOriginal(input, detail::settingsOf(columns.header), decoded);
  EXPECT_TRUE(comparison.equal()) << comparison.describe();
  return decoded;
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
void expectTableRow(const View& column, const std::vector<double>& table, std::uint32_t bits) {
  const std::size_t length = table.size() / 17;
  ASSERT_GE(column.size(), length);
  EXPECT_TRUE(std::equal(column.data(), column.data() + length, table.data() + bits * length)) << bits << " bits";
}

class Golden : public testing::Test {
 protected:
  void SetUp() override { TPCZIP_SKIP_WITHOUT_SHARED(); }
};

TEST_F(Golden, CodedColumnsEqualThoseOfO2) {
  int nGroups = 0;
  for (const std::string frame : {"nominal", "lowfield"}) {
    const HostFrame input = goldenInput(frame);
    for (const char* suffix : {"-reject-none.h5", "-reject-A.h5", "-reject-B.h5", "-bits.h5"}) {
      const PlainHdf5 golden = goldenFile(frame + suffix);
      for (const std::string& group : golden.namesInRoot()) {
        SCOPED_TRACE(testing::Message() << frame << suffix << ": " << group);
        const HostCompressedFrame columns = compressedInBothShapes(input, settingsOfGroup(golden, group));
        EXPECT_EQ(columns.header.nStoredClusters(), golden.number(group, "nStored"));
        forEachColumn([&](ColumnInfo column,
                          const auto& view) { expectGolden(golden, group + "/" + std::string(column.name), view); },
                      columns);
        expectDecodesToInput(input, columns);
        ++nGroups;
      }
    }
  }
  EXPECT_EQ(nGroups, 88);
}

TEST_F(Golden, ClustersFromTheTrackModelEqualThoseOfO2) {
  int nGroups = 0;
  for (const std::string frame : {"nominal", "lowfield"}) {
    const HostFrame input = goldenInput(frame);
    const PlainHdf5 golden = goldenFile(frame + "-decoded.h5");
    for (const std::string& group : golden.namesInRoot()) {
      SCOPED_TRACE(testing::Message() << frame << ": " << group);
      const HostCompressedFrame columns = compressedInBothShapes(input, settingsOfGroup(golden, group));
      EXPECT_GT(columns.header.nAttachedClusters, 2000U);
      EXPECT_EQ(columns.header.nStoredClusters(), golden.number(group, "nStored"));
      const HostFrame decoded = expectDecodesToInput(input, columns);
      expectGolden(golden, group + "/nClusters", decoded.nClusters);
      detail::forEachClusterField(
          [&](std::string path, const auto& view) {
            expectGolden(golden, path.replace(0, path.find('/'), group), view);
          },
          decoded);
      ++nGroups;
    }
  }
  EXPECT_EQ(nGroups, 8);
}

TEST_F(Golden, TruncationEqualsThatOfO2ForEveryValueAndBitCount) {
  const PlainHdf5 golden = goldenFile("truncation.h5");
  const auto qTot = golden.get("qTot");
  const auto qMax = golden.get("qMax");
  const auto sigma = golden.get("sigma");
  const HostFrame input = frameOfEveryValue();
  for (std::uint32_t bits = 0; bits <= 16; ++bits) {
    const HostCompressedFrame columns =
        compressedInBothShapes(input, lossy({.chargeBits = bits, .widthBits = 16 - bits}));
    expectTableRow(columns.qTotU, qTot, bits);
    expectTableRow(columns.qMaxU, qMax, bits);
    expectTableRow(columns.sigmaPadU, sigma, 16 - bits);
    expectTableRow(columns.sigmaTimeU, sigma, 16 - bits);
    expectDecodesToInput(input, columns);
  }
}

// O2 sorts a row in chunks of 1024 and tpczip as a whole, so the columns differ by design, but not the clusters.
TEST_F(Golden, LongRowIsSortedWholeAndHoldsTheClustersOfO2) {
  const HostFrame input = goldenInput("longrow");
  const HostCompressedFrame ours = compressedInBothShapes(input, {.truncate = true, .trackModel = false});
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

}  // namespace
}  // namespace tpczip::test
