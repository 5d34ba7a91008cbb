#include "plain_hdf5.hpp"
#include "samples.hpp"

namespace tpczip::test {
namespace {

using RoundTrip = IoTest;

TEST_F(RoundTrip, ClustersComeBackAndStockHdf5ReadsThem) {
  for (const std::uint64_t clusters : {0, 1, 300, 140001}) {
    const HostFrame frame = sampleClusters(clusters, clusters / 100);
    const FrameValues values = valuesOf(frame);
    for (const int level : {0, 1, 6}) {
      options.deflateLevel = level;
      store(frame);
      EXPECT_TRUE(valuesOf(loadClusters()) == values) << clusters << " clusters at level " << level;
      const std::vector<DatasetInfo> datasets = FileReader(path).datasets("tf0");
      EXPECT_EQ(datasets.size(), clusters < 100 ? 8 : 15);
      for (const DatasetInfo& dataset : datasets) {
        EXPECT_TRUE(PlainHdf5(path).get("frames/tf0/" + dataset.name) == values.at(dataset.name)) << dataset.name;
      }
    }
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(RoundTrip, OptionalColumnsGetTheirDefaults) {
  store(sampleClusters());
  FrameValues expected = valuesOf(sampleClusters());
  for (const std::string name : {"tracks/ok", "tracks/looper", "hits/state", "clusters/attachment"}) {
    PlainHdf5(path).remove("frames/tf0/" + name);
    expected[name].assign(name == "clusters/attachment" ? 0 : expected[name].size(), name == "tracks/ok" ? 1 : 0);
  }
  EXPECT_TRUE(valuesOf(loadClusters()) == expected);
}

TEST_F(RoundTrip, ColumnsComeBackAndStockHdf5ReadsAll23) {
  for (const std::uint64_t unattached : {0, 1, 140001}) {
    const HostCompressedFrame compressed = sampleColumns(unattached, unattached / 100);
    const FrameValues values = valuesOf(compressed);
    for (const int level : {0, 1, 9}) {
      options.deflateLevel = level;
      store(compressed);
      const HostCompressedFrame loaded = loadColumns();
      EXPECT_EQ(loaded.header, compressed.header);
      EXPECT_TRUE(valuesOf(loaded) == values) << unattached << " clusters at level " << level;
      const PlainHdf5 file(path);
      for (const auto& [name, entries] : values) EXPECT_TRUE(file.get("frames/tf0/" + name) == entries) << name;
    }
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(RoundTrip, CodedBytesComeBackWithLittleOverhead) {
  const FrameHeader header = sampleColumns().header;
  const Bytes<MirrorSpace> coded = sampleCodedBytes(10000);
  FileWriter writer(path, FileKind::compressed);
  for (const char* name : {"tf0", "tf1", "tf2"}) writer.write(name, header, coded, true);
  EXPECT_LT(writer.commit(SourceRecord{1, 2, 3, std::string(300, 's')}), 3 * 10000 + 6000);

  FileReader reader(path);
  const CompressedFrameInfo info = reader.compressedInfo("tf1");
  EXPECT_EQ(info.header, header);
  EXPECT_EQ(info.encoding, Encoding::ans);
  EXPECT_EQ(info.ansBytes, 10000);
  EXPECT_TRUE(info.verified);
  EXPECT_THAT(reader.datasets("tf1"), testing::ElementsAre(testing::FieldsAre("ans", 10000, 10000)));
  Bytes<MirrorSpace> loaded;
  reader.read(exec, "tf1", loaded);
  EXPECT_EQ(entriesOfView(loaded.view), entriesOfView(coded.view));
}

TEST_F(RoundTrip, TheBytesDependNeitherOnThreadsNorOnTheClock) {
  const HostCompressedFrame compressed = sampleColumns(300000, 1000);
  store(compressed);
  const std::string serial = bytesOf(path);
  for (const unsigned threads : {2, 7}) {
    options.threads = threads;
    store(compressed);
    EXPECT_TRUE(bytesOf(path) == serial) << threads;
    EXPECT_TRUE(valuesOf(loadColumns()) == valuesOf(compressed)) << threads;
  }
  constexpr int kStoresTimes = 0x20;  // Among the flags that follow an object header's signature and version.
  int headers = 0;
  for (auto at = serial.find("OHDR\2"); at != std::string::npos; at = serial.find("OHDR\2", at + 1), ++headers) {
    EXPECT_EQ(serial[at + 5] & kStoresTimes, 0);
  }
  EXPECT_EQ(headers, 3 + 23);
  EXPECT_EQ(serial[8], 3) << "the superblock's version is that of HDF5 1.10";
}

TEST_F(RoundTrip, TheHeaderHasTheDocumentedAttributes) {
  store(sampleColumns());
  const PlainHdf5 file(path);
  EXPECT_EQ(file.text("/", "format"), "tpczip.compressed");
  EXPECT_EQ(file.number("/", "version"), 1);
  EXPECT_THAT(file.text("/", "writerVersion"), testing::StartsWith("tpczip "));
  const std::map<std::string, double> numbers = {{"nTracks", 7},
                                                 {"nAttachedClusters", 35},
                                                 {"nAttachedClustersReduced", 28},
                                                 {"nUnattachedClusters", 300},
                                                 {"nSliceRows", 5472},
                                                 {"nInputClusters", 346},
                                                 {"nRejectedClusters", 11},
                                                 {"solenoidBz", 2},
                                                 {"maxTimeBin", 512},
                                                 {"nCompressionModes", 7},
                                                 {"trackModel", 1},
                                                 {"rejectQPtB5", 12.5},
                                                 {"bitsCharge", 4},
                                                 {"bitsWidth", 3},
                                                 {"verified", 0}};
  for (const auto& [name, value] : numbers) EXPECT_EQ(file.number("frames/tf0", name), value) << name;
  EXPECT_EQ(file.text("frames/tf0", "encoding"), "columns");
  EXPECT_EQ(file.text("frames/tf0", "sortOrder"), "zpadtime");
  EXPECT_EQ(file.text("frames/tf0", "rejection"), "B");
}

TEST_F(RoundTrip, UnknownSettingsAreRecordedAsUnknown) {
  HostCompressedFrame compressed = sampleColumns();
  compressed.header.settingsKnown = false;
  store(compressed);
  EXPECT_FALSE(loadColumns().header.settingsKnown);
  const PlainHdf5 file(path);
  EXPECT_EQ(file.text("frames/tf0", "sortOrder"), "unknown");
  EXPECT_EQ(file.text("frames/tf0", "rejection"), "unknown");
  EXPECT_EQ(file.number("frames/tf0", "bitsCharge"), -1);
  EXPECT_THAT(file.number("frames/tf0", "rejectQPtB5"), testing::IsNan());
}

TEST_F(RoundTrip, ADecompressedFrameRecordsItsLosses) {
  Filters filters;
  filters.sectors = {3, 20};
  filters.qMaxCut = 0;
  FileWriter writer(path, FileKind::clusters);
  writer.write("tf0", sampleClusters(100, 0), DecodedFrom{sampleColumns().header, filters});
  writer.commit();
  const PlainHdf5 file(path);
  EXPECT_EQ(file.number("frames/tf0", "nRejectedClusters"), 11);
  EXPECT_EQ(file.number("frames/tf0", "nFilteredClusters"), 235);
  EXPECT_EQ(file.number("frames/tf0", "truncated"), 1);
  EXPECT_EQ(file.number("frames/tf0", "bitsWidth"), 3);
  EXPECT_EQ(file.text("frames/tf0", "filters"), R"({"sectors": [3, 20], "qmax_cut": 0})");
  EXPECT_FALSE(file.has("frames/tf0/tracks"));
  EXPECT_FALSE(file.has("frames/tf0/clusters/attachment"));
}

TEST_F(RoundTrip, TheSourceRecordComesBack) {
  putBytes(folder / "input", "abc");
  SourceRecord source = statSource(folder / "input");
  EXPECT_EQ(source.size, 3);
  source.hash = hashFile(folder / "input");
  EXPECT_EQ(source.hash, 0x78AF5F94892F3950);  // As `xxhsum -H3` prints it.
  source.settings = "{\"é\": 1}";
  FileWriter(path, FileKind::compressed).commit(source);
  EXPECT_EQ(FileReader(path).source(), source);
  EXPECT_THAT(FileReader(path).frames(), testing::IsEmpty());
  FileWriter(path, FileKind::clusters).commit();
  EXPECT_EQ(FileReader(path).source(), std::nullopt);
}

TEST_F(RoundTrip, FramesComeInNaturalOrderAndReuseTheStorage) {
  const std::vector<std::string> names = {
      "007", "7", "TF3", "tf", "tf02", "tf2", "tf2a", "tf10", "tf18446744073709551616", "tf99999999999999999999999",
      "é 1"};
  FileWriter writer(path, FileKind::clusters);
  for (std::size_t index = names.size(); index-- != 0;)
    writer.write(names[index], sampleClusters(100 - index, 2, index));
  writer.commit();
  FileReader reader(path);
  ASSERT_EQ(reader.frames(), names);
  HostFrame frame;
  reader.read(exec, names[0], frame);
  const std::uint32_t* storage = frame.nClusters.data();
  for (std::size_t index = 1; index < names.size(); ++index) {
    reader.read(exec, names[index], frame);
    EXPECT_EQ(valuesOf(frame), valuesOf(sampleClusters(100 - index, 2, index)));
    EXPECT_EQ(frame.nClusters.data(), storage);
  }
}

TEST_F(RoundTrip, WrongCallsAreNamed) {
  store(sampleClusters());
  expectIoError([&] { (void)loadColumns(); }, ErrorKind::badData, {"file.h5: is a cluster file"});
  expectIoError([&] { (void)FileReader(path).clusterInfo("tf\n9"); }, ErrorKind::badArgument,
                {"tf\\x0a9", "no such frame"});
  expectIoError([&] { FileWriter(path, FileKind::clusters).write("a/b", sampleClusters()); }, ErrorKind::badArgument,
                {"a/b"});
  FileWriter writer(path, FileKind::clusters);
  writer.write("tf0", sampleClusters());
  expectIoError([&] { writer.write("tf0", sampleClusters()); }, ErrorKind::badArgument, {"already"});
  EXPECT_THROW(writer.commit(), std::logic_error);
}

}  // namespace
}  // namespace tpczip::test
