#include <random>

#include "support/codec_calls.hpp"
#include "support/resealed.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/internal/reference.hpp"

// The files in frozen/ hold simulated frames, as a release wrote them. Every later release must read them: they are
// never written anew, and a new format, encoding or track model adds one of its own.
namespace tpczip::test {
namespace {

HostCompressedFrame readFrozen(const std::string& name, Kernels kernels) {
  FileReader file("tests/core/frozen/" + name);
  const CompressedFrameInfo info = file.compressedInfo("tf0");
  if (info.encoding == Encoding::columns) {
    HostCompressedFrame columns;
    file.read(ExecSpace(), "tf0", columns);
    return columns;
  }
  Bytes<MirrorSpace> coded;
  file.read(ExecSpace(), "tf0", coded);
  return ansDecoded(info.header, {coded.view.data(), coded.view.data() + coded.view.size()}, kernels);
}

void expectFrozenDigest(const std::string& name, std::uint64_t digest) {
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    const HostCompressedFrame columns = readFrozen(name, kernels);
    EXPECT_EQ(columns.header.digest, digest);
    // Both decoders throw unless the clusters give that digest.
    HostFrame reference;
    detail::referenceDecompress(columns, true, reference);
    EXPECT_EQ(difference(decompressed(columns, {true, {}}, kernels), reference), "");
    EXPECT_GT(reference.hitCluster.size(), 1000U);
  }
}

TEST(Frozen, VersionOneColumns) { expectFrozenDigest("v1-columns.h5", 0x42eb6e5093542a15); }
TEST(Frozen, VersionOneAns) { expectFrozenDigest("v1-ans.h5", 0x1d3d207d17e31eb4); }
TEST(Frozen, VersionOneAnsLossless) { expectFrozenDigest("v1-ans-lossless-by-pad.h5", 0x790072c3695f482a); }
TEST(Frozen, VersionOneAnsWithoutDifferences) { expectFrozenDigest("v1-ans-no-differences.h5", 0x42eb6e5093542a15); }

TEST(DamagedMethodOne, NeverGivesOtherClusters) {
  FileReader file("tests/core/frozen/v1-ans-lossless-by-pad.h5");
  const FrameHeader header = file.compressedInfo("tf0").header;
  Bytes<MirrorSpace> coded;
  file.read(ExecSpace(), "tf0", coded);
  const ByteVector bytes(coded.view.data(), coded.view.data() + coded.view.size());
  const HostFrame expected = decompressed(ansDecoded(header, bytes));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 60; ++round) {
    ByteVector damaged = bytes;
    damaged[1 + random() % (round % 2 == 0 ? bytes.size() - 1 : 3000)] ^= 1U << (random() % 8);
    try {
      EXPECT_EQ(difference(decompressed(ansDecoded(header, resealed(damaged))), expected), "");
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 45);
}

}  // namespace
}  // namespace tpczip::test
