#include "support/codec_calls.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/internal/reference.hpp"

// The files in frozen/ hold simulated frames, as a release wrote them. Every later release must read them: they are
// never written anew, and a new format, encoding or track model adds one of its own.
namespace tpczip::test {
namespace {

ByteVector codedBytesIn(FileReader& file) {
  Bytes<MirrorSpace> coded;
  file.read(ExecSpace(), "tf0", coded);
  return {coded.view.data(), coded.view.data() + coded.view.size()};
}

HostCompressedFrame readFrozen(const std::string& name, Kernels kernels) {
  FileReader file("tests/core/frozen/" + name);
  const CompressedFrameInfo info = file.compressedInfo("tf0");
  if (info.encoding == Encoding::ans) return ansDecoded(info.header, codedBytesIn(file), kernels);
  HostCompressedFrame columns;
  file.read(ExecSpace(), "tf0", columns);
  return columns;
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
  EXPECT_GT(expectDamageToShow(file.compressedInfo("tf0").header, codedBytesIn(file), 60), 45);
}

}  // namespace
}  // namespace tpczip::test
