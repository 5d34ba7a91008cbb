// The user's attributes and extra/ groups go into a compressed file, and come back out of it.

#include "plain_hdf5.hpp"
#include "samples.hpp"

namespace tpczip::test {
namespace {

using std::string_literals::operator""s;

class Carry : public IoTest {
 protected:
  Carry() { store(sampleClusters()); }

  void convert(const std::filesystem::path& from, const std::filesystem::path& to, FileKind kind) {
    std::optional<FileReader> origin(std::in_place, from, options);
    FileWriter writer(to, kind, options, &*origin);
    origin.reset();
    if (kind == FileKind::compressed) {
      writer.write("tf0", sampleColumns());
    } else {
      writer.write("tf0", sampleClusters(), DecodedFrom{sampleColumns().header, {}});
    }
    writer.commit(SourceRecord{});
  }

  /// Compresses, repacks and decompresses.
  void goRound() {
    convert(path, folder / "first.h5", FileKind::compressed);
    convert(folder / "first.h5", compressed, FileKind::compressed);
    convert(compressed, back, FileKind::clusters);
  }

  const std::filesystem::path compressed = folder / "compressed.h5";
  const std::filesystem::path back = folder / "back.h5";
};

TEST_F(Carry, AttributesGoToInputAttributesAndComeBackWithFixedLengthStrings) {
  PlainHdf5(path).setNumber("/", "run", 544116);
  PlainHdf5(path).setText("/", "période", "été");
  PlainHdf5(path).setText("/", "empty", "");
  PlainHdf5(path).setTexts("frames/tf0", "tags", {"a", "bcd"}, {2});
  PlainHdf5(path).setNumber("frames/tf0", "digest", 2.5, H5T_IEEE_F64BE, {2, 3});
  PlainHdf5(path).setNumber("frames/tf0", "large", 7, H5T_STD_I64LE, {20000});
  PlainHdf5(path).setRaw("frames/tf0", "ascii", H5T_C_S1, "x");
  goRound();
  for (const auto& [file, holder] : {std::pair(compressed, "/inputAttributes"s), std::pair(back, "/"s)}) {
    const PlainHdf5 output(file);
    EXPECT_EQ(output.number(holder, "run"), 544116);
    EXPECT_EQ(output.text(holder, "période"), "été");
    EXPECT_EQ(output.text(holder, "empty"), "\0"s);
    EXPECT_EQ(output.text("frames/tf0" + holder, "tags"), "a\0\0bcd"s);
    EXPECT_EQ(output.text("frames/tf0" + holder, "ascii"), "x");
    EXPECT_EQ(output.number("frames/tf0" + holder, "digest"), 2.5);
    EXPECT_EQ(output.number("frames/tf0" + holder, "large"), 7);
  }
  for (const char* own : {"format", "version", "writerVersion"})
    EXPECT_FALSE(PlainHdf5(compressed).hasAttribute("inputAttributes", own));
  EXPECT_FALSE(PlainHdf5(compressed).hasAttribute("frames/tf0/inputAttributes", "solenoidBz"));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Carry, TheRecordOfAnEarlierLossSurvivesAnotherRound) {
  PlainHdf5(path).setNumber("frames/tf0", "nRejectedClusters", 1000);
  PlainHdf5(path).setNumber("/", "writerVersion", 3);
  goRound();
  const PlainHdf5 output(back);
  EXPECT_EQ(output.number("frames/tf0", "nRejectedClusters"), 11);
  EXPECT_EQ(output.number("frames/tf0", "previous.nRejectedClusters"), 1000);
  EXPECT_EQ(output.number("/", "previous.writerVersion"), 3);
}

TEST_F(Carry, ExtraIsCopiedWithItsLinksAndCycles) {
  {
    const PlainHdf5 file(path);
    file.put("extra/calibration/gain", {1.5, 2.5},
             {H5T_IEEE_F32BE, {}, {1}, [](hid_t list) { H5Pset_deflate(list, 2); }});
    file.put("extra/packed", {4, 5},
             {H5T_STD_I32LE, {}, {2}, [](hid_t list) { H5Pset_scaleoffset(list, H5Z_SO_INT, 0); }});
    file.put("frames/tf0/extra/none", {});
    file.setText("extra/packed", "unit", "cm");
    file.setText("extra/calibration", "by", "krypton");
    H5Lcreate_hard(file.id(), "extra", file.id(), "extra/calibration/up", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("calibration/gain", file.id(), "extra/gain", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("absent.h5", "x", file.id(), "extra/elsewhere", H5P_DEFAULT, H5P_DEFAULT);
  }
  goRound();
  for (const auto& file : {compressed, back}) {
    const PlainHdf5 output(file);
    EXPECT_THAT(output.get("extra/calibration/up/gain"), testing::ElementsAre(1.5, 2.5));
    EXPECT_THAT(output.get("extra/packed"), testing::ElementsAre(4, 5));
    EXPECT_THAT(output.get("frames/tf0/extra/none"), testing::IsEmpty());
    EXPECT_EQ(output.text("extra/packed", "unit"), "cm");
    EXPECT_EQ(output.text("extra/calibration", "by"), "krypton");
    EXPECT_TRUE(output.has("extra/elsewhere"));
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Carry, AHugeUnwrittenDatasetInExtraCostsNothing) {
  PlainHdf5(path).put("extra/sparse", {}, {H5T_STD_I64LE, {1ULL << 50}, {1024}});
  PlainHdf5(path).put("extra/contiguous", {}, {H5T_STD_I64LE, {1ULL << 40}});
  goRound();
  EXPECT_TRUE(PlainHdf5(back).has("extra/sparse"));
  EXPECT_LT(std::filesystem::file_size(back), 100000);
}

TEST_F(Carry, AnAttributeThatWouldGrowHugeAndEndlessNestingAreRefused) {
  const std::string longText(100000, 'x');
  std::vector<const char*> texts(1000, "");
  texts[0] = longText.c_str();
  PlainHdf5(path).setTexts("/", "log", texts, {texts.size()});
  expectIoError([&] { goRound(); }, ErrorKind::limit, {"file.h5: log: ", "64 MiB"});
  store(sampleClusters());
  std::string deep = "extra";
  for (int depth = 0; depth < 70; ++depth) deep += "/g";
  PlainHdf5(path).addGroup(deep);
  expectIoError([&] { goRound(); }, ErrorKind::limit, {"file.h5: extra/g/g", "64 deep"});
  EXPECT_THAT(listing(), testing::ElementsAre("file.h5"));
}

TEST_F(Carry, AReferenceIsRefusedUnlessItMayBeDropped) {
  {
    const PlainHdf5 file(path);
    hobj_ref_t reference = {};
    H5Rcreate(&reference, file.id(), "frames", H5R_OBJECT, -1);
    file.setRaw("/", "pointer", H5T_STD_REF_OBJ, &reference);
  }
  expectIoError([&] { goRound(); }, ErrorKind::badData, {"file.h5: the attribute pointer holds references"});
  EXPECT_THAT(listing(), testing::ElementsAre("file.h5"));
  options.dropUnplaced = true;
  goRound();
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("pointer holds references")));
}

}  // namespace
}  // namespace tpczip::test
