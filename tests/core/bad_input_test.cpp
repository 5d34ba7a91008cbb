#include <limits>

#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::test {
namespace {

FrameBuilder smallFrame() {
  FrameBuilder frame;
  frame.addTrack({clusterAt(0, 0, 10, 10), clusterAt(0, 1, 20, 20), clusterAt(0, 2, 30, 30)});
  frame.add(clusterAt(1, 0, 40, 40));
  frame.words = {kGoodWord, kGoodWord, kGoodWord, 0};
  return frame;
}

/// The reference has checks and words of its own, but must name the same column.
std::string columnIn(const std::string& text) { return text.substr(0, text.find(':')); }

void expectFrameRefused(const std::string& text, const std::function<void(HostFrame&)>& spoil) {
  HostFrame frame = smallFrame().build();
  spoil(frame);
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    expectError(ErrorKind::badData, text, [&] { compressed(frame, kLossy, kernels); });
  }
  expectError(ErrorKind::badData, columnIn(text),
              [&] { detail::compareWithOriginal(frame, kLossy, smallFrame().build()); });
}

void expectColumnsRefused(const std::string& text, const std::function<void(HostCompressedFrame&)>& spoil,
                          ErrorKind kind = ErrorKind::badData) {
  HostCompressedFrame columns = compressed(smallFrame().build());
  spoil(columns);
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    expectError(kind, text, [&] { decompressed(columns, {}, kernels); });
  }
  HostFrame frame;
  expectError(kind, columnIn(text), [&] { detail::referenceDecompress(columns, true, frame); });
}

TEST(BadFrame, IsRefusedWithThePlaceAndTheCause) {
  expectFrameRefused("clusters/time: entry 3 is 16777216", [](HostFrame& f) { f.time(3) = 1U << 24; });
  expectFrameRefused("hits/cluster: entry 1 is 4", [](HostFrame& f) { f.hitCluster(1) = 4; });
  expectFrameRefused("hits/cluster: entry 0 is 2", [](HostFrame& f) {
    HostFrame noClusters = FrameBuilder().build();
    noClusters.qPt = f.qPt, noClusters.ok = f.ok, noClusters.looper = f.looper, noClusters.nHits = f.nHits;
    noClusters.hitCluster = f.hitCluster, noClusters.hitState = f.hitState;
    f = noClusters;
  });
  expectFrameRefused("clusters/attachment: entry 2 has the owner 1", [](HostFrame& f) { f.attachment(2) = 1; });
  expectFrameRefused("tracks/nHits: adds up to 2, but there are 3", [](HostFrame& f) { f.nHits(0) = 2; });
  expectFrameRefused("clusters/nClusters: adds up to 4294967300",
                     [](HostFrame& f) { f.nClusters(7) = f.nClusters(8) = 1U << 31; });
  expectFrameRefused("clusters/pad: has 0 entries, expected 4", [](HostFrame& f) { f.pad = {}; });
  expectFrameRefused("solenoidBz", [](HostFrame& f) { f.solenoidBz = std::numeric_limits<float>::quiet_NaN(); });
}

TEST(BadFrame, RejectionBWouldDropEverything) {
  FrameBuilder frame;
  CompressionSettings settings = kLossy;
  settings.rejection = Rejection::B;
  EXPECT_EQ(compressed(frame.build(), settings).header.nInputClusters, 0U);
  frame.add(clusterAt(0, 0, 0, 0));
  expectError(ErrorKind::badData, "rejection B", [&] { compressed(frame.build(), settings); });
}

TEST(BadSettings, AreRefused) {
  CompressionSettings settings = kLossy;
  settings.chargeBits = 17;
  expectError(ErrorKind::badArgument, "chargeBits", [&] { compressed(smallFrame().build(), settings); });
  expectError(ErrorKind::limit, "clusters", [] { HostFrame().allocate(ExecSpace(), {kMaxClusters + 1}); });
}

TEST(BadColumns, AreRefusedWithThePlaceAndTheCause) {
  using Columns = HostCompressedFrame;
  expectColumnsRefused("rowA: entry 0 is 152", [](Columns& c) { c.rowA(0) = 152; });
  expectColumnsRefused("sliceA: entry 0 is 36", [](Columns& c) { c.sliceA(0) = 36; });
  expectColumnsRefused("rowDiffA: entry 1 is 200", [](Columns& c) { c.rowDiffA(1) = 200; });
  expectColumnsRefused("sliceLegDiffA: entry 0 is 36", [](Columns& c) { c.sliceLegDiffA(0) = 36; });
  expectColumnsRefused("qPtA: entry 0 is 255", [](Columns& c) { c.qPtA(0) = 255; });
  expectColumnsRefused("timeA: entry 0", [](Columns& c) { c.timeA(0) += 1U << 24; });
  expectColumnsRefused("timeDiffU: entry 0", [](Columns& c) { c.timeDiffU(0) += 1U << 24; });
  expectColumnsRefused("timeResA: entry 0", [](Columns& c) { c.timeResA(0) += 1U << 24; });
  expectColumnsRefused("nTrackClusters: entry 0 is 0", [](Columns& c) { c.nTrackClusters(0) = 0; });
  expectColumnsRefused("nTrackClusters: adds up to 9", [](Columns& c) { c.nTrackClusters(0) = 9; });
  expectColumnsRefused("nSliceRowClusters: adds up to 2", [](Columns& c) { c.nSliceRowClusters(0) = 1; });
  expectColumnsRefused("nSliceRowClusters: adds up to 4294967296", [](Columns& c) { c.nSliceRowClusters(0) = ~0U; });
  expectColumnsRefused("qTotU: has 0 entries, expected 1", [](Columns& c) { c.qTotU = {}; });
  expectColumnsRefused("nInputClusters", [](Columns& c) { ++c.header.nRejectedClusters; });
  expectColumnsRefused("digest", [](Columns& c) { ++c.header.digest; });
  expectColumnsRefused("digest", [](Columns& c) { ++c.padResA(0); });
  expectColumnsRefused("digest", [](Columns& c) { ++c.flagsU(0); });
  expectColumnsRefused("digest", [](Columns& c) { c.header.solenoidBz *= -1; });
  expectColumnsRefused(
      "trackModel: model 5 is too new", [](Columns& c) { c.header.trackModel = kTrackModelO2NoClamps + 1; },
      ErrorKind::tooNew);
}

TEST(BadColumns, TheReferenceNamesAnEmptyTrack) {
  const HostCompressedFrame columns = compressed(smallFrame().build());
  columns.nTrackClusters(0) = 0;
  HostFrame frame;
  expectError(ErrorKind::badData, "track 0", [&] { detail::referenceDecompress(columns, true, frame); });
}

TEST(BadColumns, AFlippedBitNeverGivesOtherClusters) {
  const HostCompressedFrame columns = compressed(simulatedFrame(4, 3000));
  const HostFrame expected = decompressed(columns);
  std::mt19937 random(1);
  int refused = 0;
  const auto flipAndDecode = [&](ColumnInfo column, const auto& view) {
    auto& value = view.data()[random() % view.size()];
    const auto bit = 1U << (random() % (8 * sizeof(value)));
    value ^= bit;
    try {
      // Only a change of qPtA can be too small to move a prediction.
      EXPECT_EQ(difference(decompressed(columns, {}, random() % 2 == 0 ? Kernels::host : Kernels::team), expected), "");
      EXPECT_EQ(column.name, "qPtA");
    } catch (const Error&) {
      ++refused;
    }
    value ^= bit;
  };
  for (int round = 0; round < 10; ++round) forEachColumn(flipAndDecode, columns);
  EXPECT_GE(refused, 220);
}

}  // namespace
}  // namespace tpczip::test
