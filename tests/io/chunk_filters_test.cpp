#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <memory>
#include <random>

#include "chunks/filters.hpp"
#include "chunks/match_blocks.hpp"
#include "hdf5/chunk_index.hpp"
#include "plain_hdf5.hpp"
#include "samples.hpp"
#include "system/workers.hpp"

namespace tpczip::test {
namespace {

using ChunkBytes = std::vector<std::uint8_t>;
using ChunkFilters = IoTest;

/// Noise from one value to all 256, and with frequencies so uneven that plain Huffman codes would be too long.
ChunkBytes noisePlane(std::size_t size, int kind, std::mt19937& random) {
  ChunkBytes plane(size);
  std::ranges::generate(plane, [&]() -> std::uint8_t {
    if (kind == 0) return std::countr_zero(random());
    if (kind == 1) return random() % 1000 == 0 ? random() : random() % 5;
    return random() % (1U << (kind - 2));
  });
  return plane;
}

/// Gives the size of the stream that has the blocks of write(bits).
template <class Write>
std::size_t expectBlocksInflate(const ChunkBytes& plane, const Write& write) {
  ChunkBytes stream = {0x78, 0x01};
  stream.resize(2 + plane.size() + (1 + plane.size() / 32768) * detail::BlockCode::kMostFrameBytes + 16);
  detail::DeflateBits bits = {&stream[2]};
  write(bits);
  bits.putStored({}, true);
  stream.resize(bits.out - stream.data());
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const std::uint8_t byte : plane) high = (high + (low = (low + byte) % 65521)) % 65521;
  for (const std::uint32_t part : {high >> 8, high, low >> 8, low}) stream.push_back(part);
  ChunkBytes back(plane.size());
  EXPECT_TRUE(detail::Inflater().inflate(stream, back));
  EXPECT_TRUE(back == plane);
  return stream.size();
}

std::size_t expectBlockInflates(const ChunkBytes& plane, std::span<const detail::Repeat> repeats) {
  return expectBlocksInflate(plane,
                             [&](detail::DeflateBits& bits) { detail::HuffmanBlock(plane, repeats).write(bits); });
}

/// The second byte of sorted times, in rows that take `perHundred` clusters on average to climb by 100.
ChunkBytes climbingPlane(std::size_t size, unsigned perHundred, std::mt19937& random) {
  ChunkBytes plane;
  while (plane.size() < size) {
    std::vector<unsigned> row(perHundred * 2);
    std::ranges::generate(row, [&] { return random() % 200; });
    std::ranges::sort(row);
    plane.insert(plane.end(), row.begin(), row.end());
  }
  plane.resize(size);
  return plane;
}

/// Gives the size of the stream.
std::size_t expectChunkInflates(const ChunkBytes& planes, std::size_t planeSize, int level = 1) {
  ChunkBytes stream(detail::Deflater::bound(planes.size()));
  stream.resize(detail::Deflater(level).deflate(planes, planeSize, stream.data()));
  ChunkBytes back(planes.size());
  EXPECT_TRUE(detail::Inflater().inflate(stream, back));
  EXPECT_TRUE(back == planes);
  return stream.size();
}

void appendRepeat(ChunkBytes& plane, std::size_t length, std::size_t distance) {
  while (length-- != 0) plane.push_back(ChunkBytes::value_type{plane[plane.size() - distance]});
}

TEST_F(ChunkFilters, HuffmanBlocksOfAnyDistributionInflate) {
  std::mt19937 random(6);
  for (int kind = 0; kind <= 10; ++kind) {
    for (const std::size_t size : {1, 2, 7, 70001}) {
      SCOPED_TRACE(testing::Message() << kind << ", " << size);
      const ChunkBytes plane = noisePlane(size, kind, random);
      expectBlockInflates(plane, detail::RepeatFinder().find(plane));
    }
  }
}

TEST_F(ChunkFilters, RepeatsOfEveryLengthAndDistanceInflate) {
  std::mt19937 random(9);
  ChunkBytes plane = noisePlane(detail::kFarthestMatch, 10, random);
  std::vector<detail::Repeat> repeats;
  for (std::uint32_t length = 1; length <= 520; ++length) {
    const std::uint32_t limit = detail::kFarthestMatch >> length % 16;
    const auto distance = static_cast<std::uint32_t>(length < 32 ? limit : 1 + random() % limit);
    repeats.push_back({static_cast<std::uint32_t>(plane.size()), length, distance});
    appendRepeat(plane, length, distance);
    if (length % 3 == 1) plane.push_back(random());
  }
  EXPECT_LT(expectBlockInflates(plane, repeats), detail::kFarthestMatch + 5000);
}

TEST_F(ChunkFilters, LongRepeatsAreFoundWithinDeflatesReach) {
  std::mt19937 random(10);
  for (const std::size_t period : {3, 138, 1000, 9001, 32769}) {
    SCOPED_TRACE(period);
    ChunkBytes plane = noisePlane(period, 10, random);
    appendRepeat(plane, 100000, period);
    const std::size_t size = expectBlockInflates(plane, detail::RepeatFinder().find(plane));
    if (period <= detail::kFarthestMatch) {
      EXPECT_LT(size, period + 1500);
    }
  }
}

TEST_F(ChunkFilters, NoiseShrinksToItsEntropyAndRunsToNearlyNothing) {
  constexpr std::size_t kPlane = 40000;
  std::mt19937 random(7);
  ChunkBytes planes = noisePlane(kPlane, 2 + 5, random);
  for (std::size_t index = 0; index < kPlane; ++index) planes.push_back(index / 200);
  ChunkBytes stream(detail::Deflater::bound(planes.size()));
  stream.resize(detail::Deflater(1).deflate(planes, kPlane, stream.data()));
  EXPECT_LT(stream.size(), kPlane * 5 / 8 + 1200);
  ChunkBytes back(planes.size());
  EXPECT_TRUE(detail::Inflater().inflate(stream, back));
  EXPECT_TRUE(back == planes);
  back.push_back(0);
  EXPECT_FALSE(detail::Inflater().inflate(stream, back)) << "a stream that is too short leaves bytes unset";
}

TEST_F(ChunkFilters, NearlyConstantPlanesCostLittleMoreThanWithAFullSearch) {
  ChunkBytes ticks;
  for (std::size_t row = 0; row < 3000; ++row) {
    ticks.resize(ticks.size() + 66 + row / 4 % 36 * 2);
    ticks.back() = 1 + row % 3;
  }
  for (const ChunkBytes& plane : {ChunkBytes(300000, 27), ticks}) {
    ChunkBytes stream(detail::Deflater::bound(plane.size()));
    const std::size_t searched = detail::Deflater(2).deflate(plane, plane.size(), stream.data());
    EXPECT_LT(detail::Deflater(1).deflate(plane, plane.size(), stream.data()), searched * 5 / 4 + 200);
  }
}

TEST_F(ChunkFilters, BothSearchesForMatchesInflateWhateverTheBytes) {
  std::mt19937 random(11);
  const auto coder = std::make_unique<detail::MatchCoder>();
  std::vector<ChunkBytes> planes = {noisePlane(70001, 10, random), noisePlane(150001, 1, random), ChunkBytes(70001, 9)};
  for (const std::size_t size : {1, 2, 3, 4, 18, 19, 271, 272, 273, 150001}) {
    for (const unsigned perHundred : {30, 500}) planes.push_back(climbingPlane(size, perHundred, random));
  }
  planes.push_back(noisePlane(detail::kFarthestMatch + 1, 8, random));
  for (std::size_t distance = 1; distance < 600; ++distance) appendRepeat(planes.back(), 3 + distance % 300, distance);
  for (const std::size_t distance : {detail::kFarthestMatch, detail::kFarthestMatch + 1, 1U << 16}) {
    planes.push_back(noisePlane(distance, 4, random));
    appendRepeat(planes.back(), 3000, distance);
  }
  for (const ChunkBytes& plane : planes) {
    for (const bool isSteep : {false, true}) {
      SCOPED_TRACE(testing::Message() << plane.size() << ", " << isSteep);
      detail::Slope slope(plane);
      slope.isSteep = isSteep;
      expectBlocksInflate(plane, [&](detail::DeflateBits& bits) { coder->write(plane, slope, bits); });
    }
  }
}

TEST_F(ChunkFilters, SortedTimesCostLittleMoreThanWithLibdeflate) {
  std::mt19937 random(12);
  for (const unsigned perHundred : {10, 50, 100, 130, 200, 500, 3000}) {
    const ChunkBytes plane = climbingPlane(131072, perHundred, random);
    EXPECT_TRUE(detail::Slope(plane).climbs);
    // Planes as short as 1 byte all go to libdeflate. A cluster takes 48 bits, of which this allows 0.4.
    EXPECT_LT(expectChunkInflates(plane, plane.size()), expectChunkInflates(plane, 1) + plane.size() / 20)
        << perHundred;
  }
}

TEST_F(ChunkFilters, MatchesAreFoundAfterNoiseInPlanesThatDoNotClimb) {
  constexpr std::size_t kPlane = 40000;
  std::mt19937 random(13);
  ChunkBytes planes = noisePlane(kPlane + 500, 10, random);
  while (planes.size() < 2 * kPlane) appendRepeat(planes, 20, 20 + random() % 480);
  planes.resize(2 * kPlane);
  EXPECT_LT(expectChunkInflates(planes, kPlane), kPlane + kPlane / 4);
}

TEST_F(ChunkFilters, BytesThatTheSamplesMissCostLittleMoreThanTheirEntropy) {
  std::mt19937 random(14);
  const ChunkBytes quiet = noisePlane(1 << 18, 2 + 1, random);
  constexpr std::size_t kBurst = 4000;
  for (std::size_t start = 0; start < 40000; start += kBurst) {
    ChunkBytes plane = quiet;
    std::ranges::generate_n(&plane[start], kBurst, [&] { return 128 + random() % 128; });
    EXPECT_LT(expectBlockInflates(plane, {}), plane.size() * 7 / 32) << start;
  }
}

TEST_F(ChunkFilters, ShufflePutsEachByteInItsPlaneAndPadsWithZeros) {
  std::mt19937 random(15);
  for (const std::size_t width : {1, 2, 3, 4, 8, 16}) {
    for (const std::size_t count : {1, 63, 64, 200}) {
      const ChunkBytes entries = noisePlane(count * width, 10, random);
      ChunkBytes expected(203 * width);
      for (std::size_t at = 0; at < entries.size(); ++at) expected[at % width * 203 + at / width] = entries[at];
      ChunkBytes planes(expected.size(), 0xFF);
      detail::shuffle(entries.data(), count, width, planes.data(), 203);
      EXPECT_EQ(planes, expected) << width << ", " << count;
    }
  }
}

TEST_F(ChunkFilters, TheChecksumIsThatOfHdf5) {
  std::mt19937 random(8);
  for (const hsize_t size : {1, 2, 511, 512, 513, 70001}) {
    for (const ChunkBytes& bytes : {noisePlane(size, 10, random), ChunkBytes(size, 0), ChunkBytes(size, 255)}) {
      PlainHdf5(path).put("bytes", {bytes.begin(), bytes.end()}, {H5T_STD_U8LE, {}, {size}, H5Pset_fletcher32});
      ChunkBytes stored(size + 4);
      detail::readStoredChunk(detail::Handle(H5Dopen2(PlainHdf5(path).id(), "bytes", H5P_DEFAULT)), {0}, stored.data());
      std::uint32_t checksum = 0;
      std::memcpy(&checksum, &stored[size], sizeof checksum);
      EXPECT_EQ(detail::fletcher32(bytes), checksum) << size;
    }
  }
}

TEST(IoWorkers, TheErrorOfTheLowestJobWins) {
  const auto failOdd = [](std::size_t job, unsigned) {
    if (job % 2 == 1) throw Error(ErrorKind::badData, "job " + std::to_string(job) + ".");
  };
  expectIoError([&] { detail::runJobs(100, 7, failOdd); }, ErrorKind::badData, {"job 1."});
}

TEST(IoWorkers, TheCallerDoesAllJobsIfNoThreadCanBeStarted) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  std::atomic<int> doneByCaller = 0;
  detail::runJobs(50, 8, [&](std::size_t, unsigned worker) { doneByCaller += worker == 0 ? 1 : 0; });
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&impossible);
  EXPECT_EQ(doneByCaller, 50);
}

}  // namespace
}  // namespace tpczip::test
