#include "tpczip/archive_reader.hpp"

#include <unistd.h>

#include <algorithm>

#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "tpczip/file_writer.hpp"

namespace tpczip::test {
namespace {

class ArchiveReading : public testing::Test {
 protected:
  ~ArchiveReading() override { std::filesystem::remove(path); }

  /// The frames tf0, tf1 and so on, by turns in the encodings `columns` and `ans`.
  void store(const std::vector<HostCompressedFrame>& frames) const {
    FileWriter writer(path, FileKind::compressed);
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const std::string name = "tf" + std::to_string(index);
      if (index % 2 == 0) {
        writer.write(name, frames[index]);
        continue;
      }
      const ByteVector bytes = ansEncoded(frames[index]);
      Bytes<MirrorSpace> coded;
      coded.allocate(exec, bytes.size());
      std::ranges::copy(bytes, coded.view.data());
      writer.write(name, frames[index].header, coded);
    }
    writer.commit();
  }

  ExecSpace exec;
  Workspace workspace;
  DeviceFrame frame;
  std::filesystem::path path = testing::TempDir() + "archive-" + std::to_string(getpid()) + ".h5";
};

TEST_F(ArchiveReading, GivesWhatDecompressDoesFromEitherEncoding) {
  std::vector<HostCompressedFrame> frames;
  for (const int clusters : {2000, 9000, 20'000, 0, 500}) frames.push_back(compressed(simulatedFrame(1, clusters)));
  store(frames);
  ArchiveReader archive(path);
  ASSERT_EQ(archive.frames().size(), frames.size());
  const DecompressionSettings withTracks{.withTracks = true, .filters = {}};
  DecompressionSettings filtered;
  filtered.filters.qMaxCut = 20;
  for (const DecompressionSettings& settings : {withTracks, filtered}) {
    for (std::size_t index = 0; index < frames.size(); ++index) {
      EXPECT_EQ(archive.read(exec, archive.frames()[index], settings, workspace, frame), frames[index].header);
      EXPECT_EQ(difference(hostCopy(frame), decompressed(frames[index], settings)), "") << index;
    }
  }
}

TEST_F(ArchiveReading, NamesTheFileAndTheFrameOfAnErrorAndGoesOn) {
  const HostCompressedFrame sound = compressed(simulatedFrame(1, 2000));
  HostCompressedFrame wrong = sound;
  ++wrong.header.digest;
  store({wrong, wrong, sound});
  ArchiveReader archive(path);
  for (const std::string name : {"tf0", "tf1", "absent"}) {
    expectError(name == "absent" ? ErrorKind::badArgument : ErrorKind::badData, path.string() + ": frame " + name,
                [&] { archive.read(exec, name, {}, workspace, frame); });
  }
  EXPECT_EQ(archive.read(exec, "tf2", {}, workspace, frame), sound.header);
}

TEST_F(ArchiveReading, RefusesManyClampedClustersThatNoWitnessClears) {
  HostCompressedFrame ofO2 = compressed(simulatedFrame(1, 5000), lossy({.model = TrackModel::o2}));
  std::fill_n(ofO2.sigmaPadA.data(), ofO2.sigmaPadA.size(), 1);
  std::fill_n(ofO2.sigmaTimeA.data(), ofO2.sigmaTimeA.size(), 1);
  const auto adopted = [&](std::int32_t maxTimeBin) {
    DeviceCompressedFrame columns;
    toDevice(exec, ofO2, columns);
    columns.header.settingsKnown = false;
    columns.header.maxTimeBin = maxTimeBin;
    adoptColumns(exec, columns, {}, workspace, frame);
    return hostCopy(columns);
  };
  const HostCompressedFrame clamped = adopted(1);
  ASSERT_GT(clamped.header.nClampedClusters, clamped.header.nAttachedClusters / 100);
  store({clamped, clamped, adopted(ofO2.header.maxTimeBin)});
  ArchiveReader archive(path);
  for (const char* name : {"tf0", "tf1"})
    expectError(ErrorKind::badData, "wrong positions", [&] { archive.read(exec, name, {}, workspace, frame); });
  EXPECT_EQ(archive.read(exec, "tf2", {}, workspace, frame).nClampedClusters, 0U);
}

TEST_F(ArchiveReading, GivesO2sTracksOfARecodedFrame) {
  ArchiveReader archive("tests/core/frozen/m3-found-tracks.h5");
  const FrameHeader header = archive.read(exec, "tf0", {true, {}}, workspace, frame);
  EXPECT_TRUE(header.hasO2Model());
  EXPECT_EQ(frame.qPt.size(), header.nTracks);
  EXPECT_EQ(frame.hitCluster.size(), header.nAttachedClusters);
}

TEST_F(ArchiveReading, RefusesAClusterFile) {
  FileWriter(path, FileKind::clusters).commit();
  expectError(ErrorKind::badData, "is a cluster file", [&] { const ArchiveReader archive(path); });
}

}  // namespace
}  // namespace tpczip::test
