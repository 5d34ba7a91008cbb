#include <cstring>
#include <random>

#include "o2/layouts.hpp"
#include "plain_hdf5.hpp"
#include "samples.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/o2_buffers.hpp"
#include "tpczip/o2_dump.hpp"

namespace tpczip::test {
namespace {

using detail::O2CompressedHeader;

class O2Exchange : public IoTest {
 protected:
  template <class Frame>
  [[nodiscard]] Frame import(const std::filesystem::path& file, const Conditions& conditions = {}) const {
    Frame frame;
    O2Reader(file, conditions, options).read(exec, frame);
    return frame;
  }

  void expectRefused(const std::string& part, ErrorKind kind = ErrorKind::badData, const Conditions& conditions = {}) {
    expectIoError([&] { O2Reader(buffer, conditions); }, kind, {"frame.o2bin: ", part});
  }

  /// Exports `columns`, and edits the buffer's header.
  void exportEdited(const std::function<void(O2CompressedHeader&)>& edit) const {
    writeO2(buffer, columns);
    std::string bytes = bytesOf(buffer);
    O2CompressedHeader header = {};
    std::memcpy(&header, bytes.data(), sizeof header);
    edit(header);
    std::memcpy(bytes.data(), &header, sizeof header);
    putBytes(buffer, bytes);
  }

  /// As a program inside O2 would.
  void dump(const HostFrame& frame) const {
    writeO2(buffer, frame);
    const std::string flat = bytesOf(buffer);
    std::uint32_t counts[36][152];
    std::memcpy(counts, flat.data(), sizeof counts);
    O2Dump writer(frame.solenoidBz, frame.maxTimeBin);
    writer.setClusters(counts, reinterpret_cast<const detail::O2Cluster*>(flat.data() + sizeof counts),
                       frame.attachment.size() == 0 ? nullptr : frame.attachment.data());
    for (std::size_t track = 0, hit = 0; track < frame.qPt.size(); ++track) {
      writer.addTrack(frame.qPt(track), frame.ok(track) != 0, frame.looper(track) != 0);
      for (const std::size_t end = hit + frame.nHits(track); hit < end; ++hit)
        writer.addHit(frame.hitCluster(hit), frame.hitState(hit));
    }
    writer.write(buffer);
  }

  const std::filesystem::path buffer = folder / "frame.o2bin";
  const std::filesystem::path golden = sharedFolder() / "golden";
  const Conditions stated = {-5.00668F, 2047};
  const HostCompressedFrame columns = sampleColumns(300, 0);
};

TEST_F(O2Exchange, O2sCompressedBufferHoldsTheGoldenColumnsAndIsWrittenAlike) {
  TPCZIP_SKIP_WITHOUT_SHARED();
  const auto imported = import <HostCompressedFrame>(golden / "nominal-m3.o2bin");
  EXPECT_EQ(imported.header.nUnattachedClusters, 5930);
  EXPECT_EQ(imported.header.nCompressionModes, 3);
  EXPECT_FALSE(imported.header.settingsKnown);
  putBytes(path, bytesOf(golden / "nominal-reject-A.h5"));
  for (const auto& [name, values] : valuesOf(imported)) {
    if (!values.empty()) {
      EXPECT_TRUE(PlainHdf5(path).get("m3-time-A-q4-w3/" + name) == values) << name;
    }
  }
  for (const char* name : {"nominal-m3.o2bin", "longrow-m3.o2bin"}) {
    writeO2(buffer, import <HostCompressedFrame>(golden / name));
    std::string ours = bytesOf(buffer);
    const std::string theirs = bytesOf(golden / name);
    for (const int unused : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 21})
      ours.replace(32 + 8 * unused, 8, theirs, 32 + 8 * unused, 8);
    EXPECT_TRUE(ours == theirs) << name;
  }
}

TEST_F(O2Exchange, EachFormatComesBackAtAnySize) {
  for (const std::uint64_t clusters : {0, 1, 70000}) {
    const HostFrame plain = sampleClusters(clusters, 0);
    writeO2(buffer, plain);
    EXPECT_TRUE(valuesOf(import <HostFrame>(buffer, stated)) == valuesOf(plain)) << clusters;
    const HostFrame tracked = sampleClusters(clusters, clusters / 7);
    if (tracked.attachment.size() != 0) tracked.attachment(0) = 0xFEDCBA98;
    dump(tracked);
    EXPECT_EQ(O2Reader(buffer, {}).format(), O2Format::dump);
    EXPECT_TRUE(valuesOf(import <HostFrame>(buffer)) == valuesOf(tracked)) << clusters;
    const HostCompressedFrame compressed = sampleColumns(clusters, 0);
    writeO2(buffer, compressed);
    EXPECT_TRUE(valuesOf(import <HostCompressedFrame>(buffer)) == valuesOf(compressed)) << clusters;
  }
}

TEST_F(O2Exchange, TheFieldAndTheFrameLengthComeFromTheBufferOrFromExpect) {
  exportEdited([](auto&) {});
  expectRefused("solenoidBz: is 2, but expect.solenoid_bz is -5.00668", ErrorKind::badData, stated);
  exportEdited([](auto& header) { header.solenoidBz = -1000000, header.maxTimeBin = -1000000; });
  expectRefused("expect.solenoid_bz");
  expectRefused("expect.max_time_bin", ErrorKind::badData, {2.0F, std::nullopt});
  EXPECT_THAT(O2Reader(buffer, stated).header(), testing::AllOf(testing::Field(&FrameHeader::solenoidBz, -5.00668F),
                                                                testing::Field(&FrameHeader::maxTimeBin, 2047)));
  writeO2(buffer, sampleClusters());
  expectRefused("expect.solenoid_bz");
}

TEST_F(O2Exchange, OnlyZerosMayFollowABuffer) {
  writeO2(buffer, columns);
  putBytes(buffer, bytesOf(buffer) + std::string(1000, '\0'));
  EXPECT_EQ(valuesOf(import <HostCompressedFrame>(buffer)), valuesOf(columns));
  putBytes(buffer, bytesOf(buffer) + "x");
  expectRefused("1001 bytes after its one buffer");
  writeO2(buffer, sampleClusters(300, 0));
  putBytes(buffer, bytesOf(buffer) + std::string(1000, '\0'));
  EXPECT_EQ(valuesOf(import <HostFrame>(buffer, stated)), valuesOf(sampleClusters(300, 0)));
  putBytes(buffer, bytesOf(buffer) + "x");
  expectRefused("1001 bytes after its one buffer");
}

TEST_F(O2Exchange, BytesWithinABufferThatNoColumnHasAreRefused) {
  writeO2(buffer, columns);
  std::string bytes = bytesOf(buffer) + std::string(64, 'x');
  const std::uint64_t total = bytes.size();
  bytes.replace(sizeof(O2CompressedHeader) - 2 * sizeof total, sizeof total, reinterpret_cast<const char*>(&total),
                sizeof total);
  putBytes(buffer, bytes);
  expectRefused("64 bytes before it belong to no column");
}

TEST_F(O2Exchange, TheZerosOfAFailedFrameAndMissingRowsAreAnEmptyFrame) {
  const std::vector<double> noClusters(kSectorRows);
  putBytes(buffer, std::string(232, '\0'));
  EXPECT_EQ(entriesOfView(import <HostCompressedFrame>(buffer).nSliceRowClusters), noClusters);
  EXPECT_EQ(O2Reader(buffer, stated).header().maxTimeBin, 2047);
  O2CompressedHeader header = {};
  header.nSliceRows = 2;
  header.solenoidBz = 5;
  header.offsets.fill(232);
  header.totalDataSize = 240;
  putBytes(buffer, std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(8, '\0'));
  EXPECT_EQ(entriesOfView(import <HostCompressedFrame>(buffer).nSliceRowClusters), noClusters);
}

TEST_F(O2Exchange, ALyingHeaderIsNamed) {
  const std::vector<std::pair<std::function<void(O2CompressedHeader&)>, std::string>> cases = {
      {[](auto& header) { header.ptrForward = 8; }, "ptrForward"},
      {[](auto& header) { header.nCompressionModes = 8; }, "nCompressionModes"},
      {[](auto& header) { header.nTracks = 1; }, "nAttachedClusters"},
      {[](auto& header) { header.nUnattachedClusters = 1 << 29; }, "qTotU: its 1073741824 bytes"},
      {[](auto& header) { header.offsets[15] = -std::uint64_t{8}; }, "qMaxU: its 600 bytes"},
      {[](auto& header) { header.offsets[15] = 8; }, "qMaxU: its 600 bytes"},
      {[](auto& header) { header.offsets[15] = header.offsets[14] + 2; }, "qMaxU: overlaps qTotU"},
      {[](auto& header) { ++header.totalDataSize; }, "cut short"}};
  for (const auto& [edit, part] : cases) {
    exportEdited(edit);
    expectRefused(part);
  }
  dump(sampleClusters());
  std::string bytes = bytesOf(buffer);
  bytes[offsetof(O2Dump::Header, clusters) + 5] = 1;
  putBytes(buffer, bytes);
  expectRefused("over the limit", ErrorKind::limit);
  bytes[offsetof(O2Dump::Header, version)] = 2;
  putBytes(buffer, bytes);
  expectRefused("too new", ErrorKind::tooNew);
  store(columns);
  putBytes(buffer, bytesOf(path));
  expectRefused("is an HDF5 file");
}

TEST_F(O2Exchange, CutsAreRefusedAndMutationsDoNoHarm) {
  std::mt19937 random(9);
  const std::vector<std::function<void()>> writers = {
      [&] { writeO2(buffer, sampleClusters()); }, [&] { writeO2(buffer, columns); }, [&] { dump(sampleClusters()); }};
  for (const auto& write : writers) {
    write();
    const std::string whole = bytesOf(buffer);
    for (const std::size_t size :
         {std::size_t{0}, std::size_t{5}, std::size_t{240}, whole.size() / 2, whole.size() - 1}) {
      putBytes(buffer, whole.substr(0, size));
      expectRefused(size == 0 ? "is empty" : "cut short", ErrorKind::badData, stated);
    }
    for (int round = 0; round < 500; ++round) {
      std::string bytes = whole;
      bytes[random() % 256] = static_cast<char>(random());
      putBytes(buffer, bytes);
      try {
        const O2Reader reader(buffer, &write == writers.data() ? stated : Conditions{});
        const std::size_t read =
            reader.format() == O2Format::compressed
                ? import <HostCompressedFrame>(buffer).qTotU.size()
                : import <HostFrame>(buffer, &write == writers.data() ? stated : Conditions{}).time.size();
        EXPECT_LT(read, whole.size() / 12);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::StartsWith(buffer.string() + ": "));
      }
    }
  }
}

TEST_F(O2Exchange, WhatO2CouldNotHoldIsNotExported) {
  const HostFrame frame = sampleClusters(300, 0);
  frame.time(7) = 1 << 24;
  expectIoError([&] { writeO2(buffer, frame); }, ErrorKind::badData, {"clusters/time: entry 7"});
  ++frame.nClusters(0);
  expectIoError([&] { writeO2(buffer, frame); }, ErrorKind::badData, {"clusters/nClusters", "301"});
  expectIoError([&] { writeO2(buffer, sampleColumns()); }, ErrorKind::badData, {"35 attached clusters"});
  EXPECT_THAT(listing(), testing::IsEmpty());
  EXPECT_THROW(O2Dump(0, 0).write(folder / "absent" / "x"), std::runtime_error);
}

}  // namespace
}  // namespace tpczip::test
