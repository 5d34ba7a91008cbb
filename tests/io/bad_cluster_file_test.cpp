#include <sys/stat.h>

#include <cmath>

#include "plain_hdf5.hpp"
#include "samples.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::test {
namespace {

class BadClusterFile : public IoTest {
 protected:
  BadClusterFile() { store(sampleClusters()); }

  /// Edits a clean file, and expects reading it to fail in a line that names the file and has all the parts.
  void expectRefused(const std::function<void(const PlainHdf5&)>& edit, std::vector<std::string> parts,
                     ErrorKind kind = ErrorKind::badData) {
    store(sampleClusters());
    edit(PlainHdf5(path));
    parts.push_back(path.string() + ": ");
    HostFrame loaded;
    testing::internal::CaptureStderr();
    expectIoError([&] { FileReader(path).read(exec, "tf0", loaded); }, kind, parts);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_LT(detail::frameBytes(loaded.shape()), 1 << 20);
  }

  void declareClusters(const PlainHdf5& file, hsize_t count) const {
    for (const char* name : {"time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags", "attachment"}) {
      file.put(clusters + name, {}, {H5T_STD_U8LE, {count}, {1024}});
    }
  }

  void addPlacement(const PlainHdf5& file) const {
    for (const char* name : {"sector", "row"}) file.put(clusters + name, std::vector<double>(300));
  }

  const std::string frame = "frames/tf0/";
  const std::string clusters = frame + "clusters/";
};

TEST_F(BadClusterFile, WhatIsNoHdf5FileIsNamed) {
  const std::string whole = bytesOf(path);
  const auto open = [&] { FileReader{path}; };
  putBytes(path, whole.substr(0, whole.size() - 1));
  expectIoError(open, ErrorKind::badData, {"file.h5: is cut short"});
  putBytes(path, "time,pad\n1,2\n");
  expectIoError(open, ErrorKind::badData, {"file.h5: is not an HDF5 file"});
  putBytes(path, "");
  expectIoError(open, ErrorKind::badData, {"file.h5: is empty"});
  std::filesystem::remove(path);
  expectIoError(open, ErrorKind::io, {"file.h5: cannot open: No such file"});
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  expectIoError(open, ErrorKind::io, {"not a regular file"});
  expectIoError([&] { FileReader{folder}; }, ErrorKind::io, {"is a folder"});
}

TEST_F(BadClusterFile, TheRootMustBeOfThisFormatAndVersion) {
  expectRefused([](auto& file) { file.setText("/", "format", "nexus"); }, {"format", "nexus"});
  expectRefused([](auto& file) { file.setNumber("/", "version", 2); }, {"version: 2 is too new"}, ErrorKind::tooNew);
  expectRefused([](auto& file) { file.move("frames/tf0", "tf0"), file.remove("frames"); },
                {"frames: the group is missing"});
}

TEST_F(BadClusterFile, MissingPartsAreNamed) {
  for (const std::string name : {"clusters", "clusters/nClusters", "clusters/time", "clusters/flags", "tracks",
                                 "tracks/qPt", "tracks/nHits", "hits", "hits/cluster"}) {
    expectRefused([&](auto& file) { file.remove(frame + name); }, {"frame tf0: " + name + ": ", "missing"});
  }
  for (const std::string name : {"solenoidBz", "maxTimeBin"}) {
    expectRefused([&](auto& file) { file.removeAttribute(frame, name); }, {name + ": the attribute is missing"});
  }
  expectRefused([&](auto& file) { addPlacement(file), file.remove(clusters + "row"); }, {"clusters/row", "missing"});
}

TEST_F(BadClusterFile, WrongLengthsAndShapesAreNamed) {
  for (const std::string name : {"clusters/qTot", "clusters/attachment", "tracks/ok", "hits/state"}) {
    expectRefused([&](auto& file) { file.put(frame + name, {1, 1}); }, {name + ": has 2 entries, expected"});
  }
  expectRefused([&](auto& file) { file.reform(clusters + "pad", {H5T_STD_U16LE, {150, 2}}); },
                {"clusters/pad", "150 x 2"});
  expectRefused([&](auto& file) { file.reform(clusters + "nClusters", {H5T_STD_U32LE, {152, 36}}); },
                {"clusters/nClusters", "transposed"});
  expectRefused([&](auto& file) { file.put(clusters + "nClusters", {300}); }, {"clusters/nClusters", "36 x 152"});
  expectRefused([&](auto& file) { file.setEntry(clusters + "nClusters", 0, 1000); },
                {"clusters/nClusters", "add up to"});
  expectRefused([&](auto& file) { file.remove(clusters + "pad"), file.addGroup(clusters + "pad"); },
                {"clusters/pad: is not a dataset"});
  expectRefused([&](auto& file) { file.put(frame + "hits", {1}); }, {"hits: is not a group"});
}

TEST_F(BadClusterFile, AmbiguousValuesAreNamedWithTheirCause) {
  const DatasetForm deflatedDoubles = {H5T_IEEE_F64LE, {}, {100}, [](hid_t list) { H5Pset_deflate(list, 1); }};
  expectRefused([&](auto& file) { file.setEntry(clusters + "pad", 217, 12.5, deflatedDoubles); },
                {"clusters/pad: entry 217: 12.5", "fraction"});
  expectRefused([&](auto& file) { file.setEntry(clusters + "pad", 3, NAN, {H5T_IEEE_F32LE}); },
                {"entry 3", "not a whole number"});
  expectRefused([&](auto& file) { file.setEntry(clusters + "qMax", 5, 65536); },
                {"clusters/qMax: entry 5: 65536 is too large"});
  expectRefused([&](auto& file) { file.setEntry(clusters + "flags", 5, -1, {H5T_STD_I8LE}); },
                {"clusters/flags: entry 5: -1 is negative"});
  expectRefused([&](auto& file) { file.setEntry(clusters + "time", 0, 0x1p32, {H5T_IEEE_F32LE}); },
                {"4294967296 is too large"});
  expectRefused([&](auto& file) { file.setEntry(frame + "tracks/qPt", 1, 1e300, deflatedDoubles); },
                {"tracks/qPt: entry 1", "too large"});
  expectRefused([&](auto& file) { file.put(clusters + "pad", {}, {H5T_C_S1, {300}}); }, {"clusters/pad: holds text"});
  expectRefused([&](auto& file) { file.move(clusters + "qMax", clusters + "qmax"), file.put(clusters + "QMAX", {1}); },
                {"clusters/qMax: is ambiguous"});
}

TEST_F(BadClusterFile, BadAttributesAreNamed) {
  expectRefused([&](auto& file) { file.setNumber(frame, "solenoidBz", NAN, H5T_IEEE_F32LE); },
                {"solenoidBz", "finite"});
  expectRefused([&](auto& file) { file.setNumber(frame, "solenoidBz", 5, H5T_IEEE_F32LE, {2}); },
                {"solenoidBz: has 2 values"});
  expectRefused([&](auto& file) { file.setText(frame, "solenoidBz", "5 kG"); }, {"solenoidBz", "not a number"});
  expectRefused([&](auto& file) { file.setNumber(frame, "maxTimeBin", 0x1p31); }, {"maxTimeBin", "too large"});
  expectRefused([&](auto& file) { file.setNumber(frame, "maxTimeBin", 0.5, H5T_IEEE_F32LE); },
                {"maxTimeBin", "fraction"});
}

TEST_F(BadClusterFile, SectorsAndRowsMustBeInRangeAndAgreeWithTheCounts) {
  expectRefused([&](auto& file) { addPlacement(file), file.setEntry(clusters + "sector", 9, 36); },
                {"clusters/sector: entry 9: 36"});
  expectRefused([&](auto& file) { addPlacement(file), file.setEntry(clusters + "row", 9, 152); },
                {"clusters/row: entry 9: 152"});
  expectRefused([&](auto& file) { addPlacement(file); }, {"clusters/nClusters: disagrees", "sector 0, row 0"});
}

TEST_F(BadClusterFile, NoFlippedBitInTheHeapOfStringsHangsOrCrashesTheReader) {
  PlainHdf5(path).setText("/", "format", "tpczip.clusters");
  const std::string whole = bytesOf(path);
  const std::size_t heap = whole.find("GCOL");
  ASSERT_NE(heap, std::string::npos);
  // The sizes of the heap, of the string and of the free space, and the string's index.
  for (const std::size_t at : {8, 9, 10, 12, 16, 17, 24, 25, 26, 31, 57, 58, 63}) {
    for (const int bit : {4, 5, 7}) {
      std::string bytes = whole;
      bytes[heap + at] = static_cast<char>(bytes[heap + at] ^ (1 << bit));
      putBytes(path, bytes);
      expectIoError([&] { FileReader{path}; }, ErrorKind::badData, {"file.h5: format: ", "damaged"});
    }
  }
}

TEST_F(BadClusterFile, AFilterThatIsNotInstalledIsNamed) {
  const auto configure = [](hid_t list) { H5Pset_filter(list, 305, H5Z_FLAG_OPTIONAL, 0, nullptr); };
  expectRefused([&](auto& file) { file.put(clusters + "pad", {}, {H5T_STD_U16LE, {300}, {300}, configure}); },
                {"clusters/pad", "filter 305"});
}

TEST_F(BadClusterFile, WhatCannotBeCarriedIntoAnOutputIsRefused) {
  const auto carry = [&] {
    const FileReader origin(path);
    FileWriter(folder / "compressed.h5", FileKind::compressed, {}, &origin).commit();
  };
  const std::string longText(100000, 'x');
  std::vector<const char*> texts(1000, "");
  texts[0] = longText.c_str();
  PlainHdf5(path).setTexts("/", "log", texts, {texts.size()});
  expectIoError(carry, ErrorKind::limit, {"file.h5: log: ", "64 MiB"});
  store(sampleClusters());
  std::string deep = "extra";
  for (int depth = 0; depth < 70; ++depth) deep += "/g";
  PlainHdf5(path).addGroup(deep);
  expectIoError(carry, ErrorKind::limit, {"file.h5: extra/g/g", "64 deep"});
  store(sampleClusters());
  PlainHdf5(path).put("notes", {1});
  expectIoError(carry, ErrorKind::badData, {"file.h5: notes is not part"});
  EXPECT_THAT(listing(), testing::ElementsAre("file.h5"));
}

TEST_F(BadClusterFile, ATinyFileThatDeclaresHugeDatasetsIsRefusedBeforeAllocating) {
  expectRefused([&](auto& file) { declareClusters(file, kMaxClusters + 1); }, {"clusters/time", "over the limit"},
                ErrorKind::limit);
  expectRefused([&](auto& file) { file.put(frame + "tracks/qPt", {}, {H5T_IEEE_F32LE, {kMaxTracks + 1}, {8}}); },
                {"tracks/qPt", "over the limit"}, ErrorKind::limit);
  expectRefused([&](auto& file) { file.put(frame + "hits/cluster", {}, {H5T_STD_U32LE, {1ULL << 50}, {8}}); },
                {"hits/cluster", "over the limit"}, ErrorKind::limit);
  expectRefused([&](auto& file) { file.put(clusters + "pad", {}, {H5T_STD_U16LE, {300}, {1 << 30}}); },
                {"clusters/pad", "chunks of 2147483648 bytes"}, ErrorKind::limit);
  expectRefused([&](auto& file) { declareClusters(file, kMaxClusters); }, {"clusters/nClusters", "add up to 300"});
  EXPECT_EQ(FileReader(path).clusterInfo("tf0").shape.clusters, kMaxClusters);
}

}  // namespace
}  // namespace tpczip::test
