#include <cstring>
#include <numeric>

#include "coders/container.hpp"
#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "support/resealed.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/stream_sizes.hpp"

namespace tpczip::test {
namespace {

/// Valid columns with tracks of 100 clusters, all unattached clusters in one row, and every other value 0.
HostCompressedFrame blankColumns(std::uint64_t tracks, std::uint64_t unattached) {
  FrameHeader header;
  header.nTracks = tracks;
  header.nAttachedClusters = 100 * tracks;
  header.nUnattachedClusters = unattached;
  header.nInputClusters = header.nStoredClusters();
  header.nCompressionModes = kModeTruncate | kModeDifferences | kModeTrackModel;
  header.trackModel = kTrackModel;
  header.sortOrder = SortOrder::time;
  header.bitsCharge = 4;
  HostCompressedFrame columns;
  columns.allocate(ExecSpace(), header);
  forEachColumn([](ColumnInfo, const auto& view) { std::fill_n(view.data(), view.size(), 0); }, columns);
  std::fill_n(columns.nTrackClusters.data(), tracks, 100);
  columns.nSliceRowClusters(77) = static_cast<std::uint32_t>(unattached);
  return columns;
}

std::size_t expectLosslessAndSize(const HostCompressedFrame& columns) {
  const ByteVector bytes = ansEncoded(columns);
  EXPECT_EQ(difference(ansDecoded(columns.header, bytes), columns), "");
  return bytes.size();
}

/// With `valid` the counts stay, and times keep to 24 bits.
void randomise(const HostCompressedFrame& columns, bool valid, std::uint32_t oneIn) {
  std::mt19937 random(oneIn);
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        if (valid && column.name.starts_with('n')) return;
        for (std::size_t index = 0; index < view.size(); ++index) {
          if (random() % oneIn == 0) view.data()[index] = random() >> (valid ? 8 : 0);
        }
      },
      columns);
}

TEST(Ans, ConstantColumnsCostAlmostNothing) {
  const HostCompressedFrame columns = blankColumns(500, 50000);
  std::fill_n(columns.qTotU.data(), 50000, 96);
  std::fill_n(columns.flagsA.data(), 50000, 0xFF);
  EXPECT_LT(expectLosslessAndSize(columns), 4000U);
}

TEST(Ans, ResidualsOfPlusAndMinusOneCostOneBit) {
  const HostCompressedFrame columns = blankColumns(1000, 0);
  std::mt19937 random(1);
  for (std::size_t index = 0; index < columns.padResA.size(); ++index) {
    columns.padResA.data()[index] = random() % 2 == 0 ? 1 : 0xFFFF;
    columns.timeResA.data()[index] = random() % 2 == 0 ? 1 : 0xFFFFFF;
  }
  const std::size_t ideal = 2 * columns.padResA.size() / 8;
  EXPECT_THAT(expectLosslessAndSize(columns), testing::AllOf(testing::Gt(ideal), testing::Lt(ideal + 4096)));
}

TEST(Ans, LargeColumnWithOneRareValueIsExact) {
  const HostCompressedFrame columns = blankColumns(0, (1U << 24) + 1);
  columns.flagsU(1234567) = 200;
  EXPECT_LT(expectLosslessAndSize(columns), 300000U);
}

TEST(Ans, RandomColumnsStayWithinTheirOwnSize) {
  for (const bool valid : {true, false}) {
    const HostCompressedFrame columns = blankColumns(200, 20000);
    randomise(columns, valid, 1);
    EXPECT_LE(expectLosslessAndSize(columns), detail::columnBytes(columns.header) + 128);
  }
}

TEST(Ans, AnyValueComesBackWhateverTheHeaderSuggests) {
  for (std::uint32_t number = 0; number < 40; ++number) {
    HostCompressedFrame columns = blankColumns(30, 3000);
    columns.header.nCompressionModes = kModeTrackModel + number % 4;
    columns.header.sortOrder = static_cast<SortOrder>(number % 5);
    columns.header.bitsCharge = number % 17;
    randomise(columns, true, 2 + number);
    EXPECT_LT(expectLosslessAndSize(columns), detail::columnBytes(columns.header)) << "is coded, not raw";
  }
}

TEST(Ans, SymbolsThatTheSampleMissedComeBack) {
  const HostCompressedFrame columns = blankColumns(0, 200000);
  std::mt19937 random(1);
  for (std::size_t index = 0; index < columns.flagsU.size(); ++index) {
    if (index % 1024 < 1000) continue;
    columns.flagsU.data()[index] = random();
    columns.qMaxU.data()[index] = random();
    columns.padDiffU.data()[index] = random();
  }
  EXPECT_LT(expectLosslessAndSize(columns), detail::columnBytes(columns.header) / 4);
  EXPECT_TRUE(ansEncoded(columns, Kernels::host) == ansEncoded(columns, Kernels::team));
}

TEST(Ans, BlocksThatOutgrowTheirUsualRoomComeBack) {
  const HostCompressedFrame columns = blankColumns(0, 3 * 32768);
  std::mt19937 random(1);
  for (std::size_t index = 32768; index < 2 * 32768; ++index) {
    columns.timeDiffU(index) = random() >> 8;
    for (const auto& column : {columns.padDiffU, columns.qMaxU, columns.qTotU}) column(index) = random();
  }
  EXPECT_THAT(expectLosslessAndSize(columns), testing::AllOf(testing::Gt(9U * 32768), testing::Lt(13U * 32768)));
  EXPECT_TRUE(ansEncoded(columns, Kernels::host) == ansEncoded(columns, Kernels::team));
}

TEST(Ans, AnyLengthOfTheLastBlocksComesBack) {
  for (const std::uint32_t more : {1, 31, 33, 2049, 32768, 32769}) {
    const HostCompressedFrame columns = blankColumns(328 + more / 100, 2 * 32768 + more);
    randomise(columns, true, 50);
    expectLosslessAndSize(columns);
  }
}

TEST(Ans, BytesAtAnOddAddressDecode) {
  const HostCompressedFrame columns = compressed(simulatedFrame(3, 3000));
  ByteVector bytes = ansEncoded(columns);
  bytes.insert(bytes.begin(), 0);
  const DeviceView<std::uint8_t> device("shifted", bytes.size());
  Kokkos::deep_copy(device, Kokkos::View<std::uint8_t*, Kokkos::HostSpace>(bytes.data(), bytes.size()));
  const ExecSpace exec;
  Workspace workspace;
  DeviceCompressedFrame decoded;
  decodeAns(exec, columns.header, DeviceView<const std::uint8_t>(device.data() + 1, device.size() - 1), workspace,
            decoded);
  EXPECT_EQ(difference(hostCopy(decoded), columns), "");
}

TEST(Ans, SharesOfTheColumnsAddUpWithLittleOverhead) {
  const HostCompressedFrame columns = compressed(simulatedFrame(6, 200000));
  const ByteVector bytes = ansEncoded(columns);
  const auto shares = detail::ansBytesByColumn(columns.header, bytes);
  EXPECT_EQ(shares.size(), 24U);
  EXPECT_EQ(std::accumulate(shares.begin(), shares.end(), std::size_t{0},
                            [](auto sum, const auto& share) { return sum + share.second; }),
            bytes.size());
  EXPECT_GT(shares.at("overhead"), 1000U);
  EXPECT_LT(shares.at("overhead"), bytes.size() / 50);
}

TEST(Shapes, AgreeWhereATeamCodesManyFullBlocks) {
  const HostCompressedFrame columns = blankColumns(0, 6 * 32768);
  randomise(columns, true, 3);
  const ByteVector bytes = ansEncoded(columns, Kernels::team);
  EXPECT_LT(bytes.size(), detail::columnBytes(columns.header)) << "is coded, not raw";
  EXPECT_TRUE(bytes == ansEncoded(columns, Kernels::host));
  EXPECT_EQ(difference(ansDecoded(columns.header, bytes, Kernels::team), columns), "");
}

class DamagedAns : public testing::Test {
 protected:
  HostCompressedFrame columns_ = compressed(simulatedFrame(7, 3000));
  ByteVector bytes_ = ansEncoded(columns_);
};

TEST_F(DamagedAns, AnyFlippedBitOrCutIsAnError) {
  std::mt19937 random(1);
  for (std::size_t at = 0; at < bytes_.size(); at += 1 + at / 200) {
    ByteVector flipped = bytes_;
    flipped[at] ^= 1U << (random() % 8);
    expectError(ErrorKind::badData, "checksum", [&] { ansDecoded(columns_.header, flipped); });
    expectError(ErrorKind::badData, "cut short",
                [&] { ansDecoded(columns_.header, {bytes_.data(), bytes_.data() + at}); });
  }
}

TEST_F(DamagedAns, LyingCountsAreRefusedBeforeAllocating) {
  FrameHeader header = columns_.header;
  header.nUnattachedClusters += 1000000000;
  header.nInputClusters += 1000000000;
  expectError(ErrorKind::badData, "nUnattachedClusters", [&] { ansDecoded(header, bytes_); });
  const auto count = static_cast<std::uint32_t>(header.nUnattachedClusters);
  std::memcpy(&bytes_[offsetof(detail::ans::Prologue, unattached)], &count, sizeof(count));
  expectError(ErrorKind::badData, "too short for its counts", [&] { ansDecoded(header, resealed(bytes_)); });
}

TEST_F(DamagedAns, ALaterMethodIsTooNew) {
  bytes_[0] = 4;
  expectError(ErrorKind::tooNew, "too new", [&] { ansDecoded(columns_.header, resealed(bytes_)); });
}

TEST_F(DamagedAns, DamageBehindAValidChecksumNeverGivesOtherClusters) {
  EXPECT_GT(expectDamageToShow(columns_.header, bytes_, 300), 250);
}

}  // namespace
}  // namespace tpczip::test
