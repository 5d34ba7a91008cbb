#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <random>

#include "chunks/filters.hpp"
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

/// Gives the block's size.
std::size_t expectBlockInflates(const ChunkBytes& plane, std::span<const detail::Repeat> repeats) {
  const detail::HuffmanBlock block(plane, repeats);
  ChunkBytes stream = {0x78, 0x01};
  stream.resize(2 + block.codedBytes() + 200);
  stream.resize(block.write(&stream[2], true) - stream.data());
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const std::uint8_t byte : plane) high = (high + (low = (low + byte) % 65521)) % 65521;
  for (const std::uint32_t part : {high >> 8, high, low >> 8, low}) stream.push_back(part);
  ChunkBytes back(plane.size());
  EXPECT_TRUE(detail::Inflater().inflate(stream, back));
  EXPECT_TRUE(back == plane);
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
  ChunkBytes plane = noisePlane(detail::RepeatFinder::kFarthest, 10, random);
  std::vector<detail::Repeat> repeats;
  for (std::uint32_t length = 1; length <= 520; ++length) {
    const std::uint32_t limit = detail::RepeatFinder::kFarthest >> length % 16;
    const auto distance = static_cast<std::uint32_t>(length < 32 ? limit : 1 + random() % limit);
    repeats.push_back({static_cast<std::uint32_t>(plane.size()), length, distance});
    appendRepeat(plane, length, distance);
    if (length % 3 == 1) plane.push_back(random());
  }
  EXPECT_LT(expectBlockInflates(plane, repeats), detail::RepeatFinder::kFarthest + 5000);
}

TEST_F(ChunkFilters, LongRepeatsAreFoundWithinDeflatesReach) {
  std::mt19937 random(10);
  for (const std::size_t period : {3, 138, 1000, 9001, 32769}) {
    SCOPED_TRACE(period);
    ChunkBytes plane = noisePlane(period, 10, random);
    appendRepeat(plane, 100000, period);
    const std::size_t size = expectBlockInflates(plane, detail::RepeatFinder().find(plane));
    if (period <= detail::RepeatFinder::kFarthest) {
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
