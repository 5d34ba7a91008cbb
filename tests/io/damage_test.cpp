// A damaged compressed file gives an error or the very same frame, and never other values.

#include <cstdlib>
#include <optional>
#include <random>

#include "plain_hdf5.hpp"
#include "samples.hpp"

namespace tpczip::test {
namespace {

class DamagedFile : public IoTest {
 protected:
  void expectRefused(const std::function<void(const PlainHdf5&)>& edit, const std::string& part,
                     ErrorKind kind = ErrorKind::badData) {
    store(clean);
    edit(PlainHdf5(path));
    expectIoError([&] { (void)loadColumns(); }, kind, {"file.h5: frame tf0: " + part});
  }

  /// Reads the file as a decompression does, with all that is carried along.
  bool isRefused(const std::string& bytes) {
    putBytes(path, bytes);
    try {
      FileReader reader(path);
      HostCompressedFrame loaded;
      EXPECT_THAT(reader.frames(), testing::ElementsAre("tf0"));
      reader.read(exec, "tf0", loaded);
      EXPECT_EQ(loaded.header, clean.header);
      EXPECT_TRUE(valuesOf(loaded) == cleanValues);
      FileWriter(folder / "copy.h5", FileKind::compressed, {}, &reader).write("tf0", clean.header, {});
      return false;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(path.string() + ": "));
      return true;
    }
  }

  /// Has attributes and an extra/ group from an input in HDF5's oldest format.
  std::string fileWithAllParts() {
    store(sampleClusters());
    PlainHdf5(path).setText("frames/tf0", "period", "LHC23zzh");
    PlainHdf5(path).put("frames/tf0/extra/vertices", {1, 2, 3});
    PlainHdf5(path).setText("frames/tf0/extra/vertices", "unit", "cm");
    std::optional<FileReader> origin(std::in_place, path);
    FileWriter writer(folder / "whole.h5", FileKind::compressed, options, &*origin);
    origin.reset();  // The writer keeps what it needs.
    writer.write("tf0", clean);
    writer.commit(SourceRecord{1, 2, 3, "settings"});
    EXPECT_TRUE(PlainHdf5(folder / "whole.h5").has("frames/tf0/extra/vertices"));
    return bytesOf(folder / "whole.h5");
  }

  const std::string frame = "frames/tf0/";
  const HostCompressedFrame clean = sampleColumns(40, 3);
  const FrameValues cleanValues = valuesOf(clean);
};

TEST_F(DamagedFile, AFlippedBitAnywhereIsCaughtOrHarmless) {
  std::mt19937 random(5);
  for (const int level : {0, 1}) {
    options.deflateLevel = level;
    const std::string whole = fileWithAllParts();
    ASSERT_FALSE(isRefused(whole));
    const std::size_t stride = std::getenv("TPCZIP_TEST_EVERY_BYTE") != nullptr ? 1 : whole.size() / 200;
    std::size_t harmless = 0;
    testing::internal::CaptureStderr();
    for (std::size_t at = 0; at < whole.size(); at += stride) {
      SCOPED_TRACE("byte " + std::to_string(at));
      std::string bytes = whole;
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << (random() % 8)));
      harmless += isRefused(bytes) ? 0 : stride;
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_LT(harmless, whole.size() / 10);
  }
}

TEST_F(DamagedFile, ACutAnywhereIsCaught) {
  const std::string whole = fileWithAllParts();
  for (std::size_t size = 0; size < whole.size(); size += 1 + size / 20)
    EXPECT_TRUE(isRefused(whole.substr(0, size))) << size;
  EXPECT_TRUE(isRefused(whole.substr(0, whole.size() - 1)));
}

TEST_F(DamagedFile, ALaterFormatIsRefusedAsTooNew) {
  expectRefused([&](auto& file) { file.setNumber(frame, "trackModel", 5); }, "trackModel: model 5 is too new",
                ErrorKind::tooNew);
  expectRefused([&](auto& file) { file.setText(frame, "encoding", "ans2"); }, "encoding: \"ans2\"", ErrorKind::tooNew);
  PlainHdf5(path).setNumber("/", "version", 2);
  expectIoError([&] { FileReader{path}; }, ErrorKind::tooNew, {"version: 2 is too new"});
}

TEST_F(DamagedFile, ItsKindIsKnownWithoutTheAttribute) {
  store(clean);
  PlainHdf5(path).removeAttribute("/", "format");
  EXPECT_EQ(FileReader(path).kind(), FileKind::compressed);
}

TEST_F(DamagedFile, LyingCountsAreNamed) {
  for (const std::string name :
       {"nInputClusters", "nAttachedClustersReduced", "nSliceRows", "nTracks", "nCompressionModes", "bitsWidth"}) {
    expectRefused([&](auto& file) { file.setNumber(frame, name, 99); }, name + ": ");
    expectRefused([&](auto& file) { file.setNumber(frame, name, -1); }, name + ": -1 is negative");
    expectRefused([&](auto& file) { file.removeAttribute(frame, name); }, name + ": the attribute is missing");
  }
  expectRefused([&](auto& file) { file.setNumber(frame, "nUnattachedClusters", 1LL << 40); }, "nUnattachedClusters",
                ErrorKind::limit);
  expectRefused(
      [&](auto& file) {
        file.setNumber(frame, "nUnattachedClusters", 1'000'000'000),
            file.setNumber(frame, "nInputClusters", 1'000'000'026);
      },
      "qTotU: has 40 entries, expected 1000000000");
}

TEST_F(DamagedFile, AnyOtherChangeOfTheHeaderFailsItsChecksum) {
  for (const char* name :
       {"digest", "solenoidBz", "maxTimeBin", "rejectQPtB5", "bitsCharge", "bitsWidth", "verified"}) {
    expectRefused([&](auto& file) { file.setNumber(frame, name, 1); }, "headerChecksum");
  }
  expectRefused([&](auto& file) { file.setNumber(frame, "nCompressionModes", 6); }, "headerChecksum");
  expectRefused([&](auto& file) { file.setText(frame, "sortOrder", "pad"); }, "headerChecksum");
  expectRefused([&](auto& file) { file.setText(frame, "rejection", "none"); }, "headerChecksum");
  PlainHdf5(path).removeAttribute(frame, "headerChecksum");
  EXPECT_EQ(loadColumns().header.rejection, Rejection::none) << "another writer need not give a checksum";
}

TEST_F(DamagedFile, MissingShortAndUnwrittenColumnsAreNamed) {
  expectRefused([&](auto& file) { file.remove(frame + "padResA"); }, "padResA: the dataset is missing");
  expectRefused([&](auto& file) { file.put(frame + "rowA", {1}); }, "rowA: has 1 entries, expected 3 as in nTracks");
  expectRefused([&](auto& file) { file.put(frame + "flagsU", {}, {H5T_STD_U8LE, {40}}); },
                "flagsU: its 40 entries are missing");
}

TEST_F(DamagedFile, CodedBytesOfAnAbsurdLengthAreRefusedFromTheMetadata) {
  FileWriter writer(path, FileKind::compressed);
  writer.write("tf0", clean.header, sampleCodedBytes(10));
  writer.commit();
  PlainHdf5(path).put(frame + "ans", {}, {H5T_STD_U8LE, {1ULL << 40}, {8}});
  expectIoError([&] { (void)FileReader(path).compressedInfo("tf0"); }, ErrorKind::badData,
                {"ans: has 1099511627776 bytes"});
}

}  // namespace
}  // namespace tpczip::test
