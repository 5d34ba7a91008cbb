#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/filter.hpp"

namespace tpczip::test {
namespace {

using testing::ElementsAre;

HostFrame filtered(const FrameBuilder& frame, const Filters& filters) {
  const HostCompressedFrame columns = compressed(frame.build(), lossless());
  HostFrame result = decompressed(columns, {false, filters}, Kernels::host);
  EXPECT_EQ(difference(result, decompressed(columns, {false, filters}, Kernels::team)), "");
  return result;
}

/// Its clusters are told apart by their pads, 0 to 5.
FrameBuilder sixClusters() {
  FrameBuilder frame;
  frame.clusters = {{639, 0, 0, 9, 10, 50, 8, 0, 0},    {640, 1, 9, 0, 11, 51, 8, 0, 0},
                    {703, 2, 0, 0, 12, 52, 0, 0, 7},    {704, 3, 9, 0, 13, 53, 8, 17, 7},
                    {705, 4, 0, 9, 14, 54, 8, 35, 151}, {706, 5, 9, 9, 0, 0, 8, 35, 151}};
  return frame;
}

template <class Value>
std::vector<std::uint32_t> padsWith(Value Filters::* member, const std::type_identity_t<Value>& value) {
  Filters filters;
  filters.*member = value;
  return valuesOf(filtered(sixClusters(), filters).pad);
}

TEST(Filters, EachCutKeepsWhatItShould) {
  EXPECT_THAT(padsWith(&Filters::timeFrom, 10), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(padsWith(&Filters::timeCut, 11), ElementsAre(0, 1, 2));
  EXPECT_THAT(padsWith(&Filters::qTotCut, 52), ElementsAre(3, 4));
  EXPECT_THAT(padsWith(&Filters::qMaxCut, 0), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(padsWith(&Filters::singlePadQMaxCut, 12), ElementsAre(0, 2, 3, 4, 5));
  EXPECT_THAT(padsWith(&Filters::singleTimeQMaxCut, 14), ElementsAre(1, 2, 3, 5));
  EXPECT_THAT(padsWith(&Filters::sectors, std::vector<std::uint32_t>{35, 17}), ElementsAre(3, 4, 5));
  EXPECT_THAT(padsWith(&Filters::sectors, std::vector<std::uint32_t>{}), ElementsAre());
}

TEST(Filters, NoiseBurstsAreCountedBeforeAnyOtherCut) {
  FrameBuilder frame;
  const auto addCell = [&](std::uint32_t row, std::uint32_t bin, std::uint32_t faint) {
    for (std::uint32_t index = 0; index <= faint; ++index) {
      Cluster cluster = clusterAt(5, row, bin * 64 + index % 64, index);
      cluster.qMax = index < faint ? 11 : 12;
      frame.add(cluster);
    }
  };
  addCell(62, 1, 40);
  addCell(63, 1, 41);
  addCell(100, 1, 200);
  addCell(127, 1, 100);
  addCell(151, 1, 101);
  addCell(150, 2, 3);
  Filters filters;
  filters.noiseBursts = true;
  const auto counts = [&] {
    const HostFrame result = filtered(frame, filters);
    const std::uint32_t* const rows = &result.nClusters(5 * kRows);
    return std::vector{rows[62], rows[63], rows[100], rows[127], rows[151], rows[150]};
  };
  EXPECT_THAT(counts(), ElementsAre(41, 1, 1, 0, 0, 4));
  filters.qMaxCut = 11;
  EXPECT_THAT(counts(), ElementsAre(1, 1, 1, 0, 0, 1));
}

TEST(Filters, AreRefusedWithTracksOrABadSector) {
  const HostCompressedFrame columns = compressed(sixClusters().build());
  Filters filters;
  filters.sectors = {36};
  expectError(ErrorKind::badArgument, "sectors: 36", [&] { decompressed(columns, {false, filters}); });
  filters.sectors = {3};
  filters.qMaxCut = 0;
  expectError(ErrorKind::badArgument, "withTracks", [&] { decompressed(columns, {true, filters}); });
}

struct InRowSevenOrLate {
  KOKKOS_FUNCTION bool operator()(const Cluster& cluster) const {
    return cluster.row == 7 || (cluster.sector == 35 && cluster.time > 705);
  }
};

TEST(Filters, TakeTheCallersPredicate) {
  const ExecSpace exec;
  Workspace workspace;
  const HostFrame original = sixClusters().build();
  DeviceFrame frame;
  toDevice(exec, original, frame);
  keepClusters(exec, InRowSevenOrLate{}, workspace, frame);
  const HostFrame result = hostCopy(frame);
  EXPECT_THAT(valuesOf(result.pad), ElementsAre(2, 3, 5));
  EXPECT_EQ(result.nClusters(kSectorRows - 1), 1U);
}

TEST(Shapes, AgreeOnFilters) {
  Filters filters;
  filters.noiseBursts = true;
  filters.qTotCut = 100;
  const FrameBuilder frame = wildFrame(5, 40000);
  const auto charges = valuesOf(filtered(frame, filters).qTot);
  EXPECT_THAT(charges, testing::Each(testing::Gt(100)));
  EXPECT_GT(charges.size(), 10000U);
}

}  // namespace
}  // namespace tpczip::test
