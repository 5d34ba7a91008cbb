#include "tpczip/cluster_reader.hpp"

#include <unistd.h>

#include "support/codec_calls.hpp"
#include "support/shared_folder.hpp"
#include "tpczip/archive_reader.hpp"
#include "tpczip/frame_data.hpp"
#include "tpczip/frame_sink.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::test {
namespace {

class ClusterReading : public testing::Test {
 protected:
  ~ClusterReading() override { std::filesystem::remove_all(folder); }

  /// Takes the decoded columns of each frame to a sink.
  void convert(ClusterReader& reader, const std::filesystem::path& path, FileFormat format) {
    const auto sink = createSink(path, format, {}, &reader.source());
    FrameData data;
    DeviceCompressedFrame columns;
    for (const std::string& name : sink->accept(reader.frames())) {
      data.name = name;
      reader.source().read(data);
      data.info = reader.read(name, columns);
      toHost(exec, columns, data.columns);
      exec.fence();
      sink->fetch(data);
      sink->prepare(data);
      sink->write(data);
    }
    sink->commit({});
  }

  HostFrame clustersOf(const std::filesystem::path& path, const ClusterReaderOptions& options = {}) {
    DeviceFrame frame;
    ClusterReader(path, options).read("tf0", frame);
    HostFrame onHost;
    toHost(exec, frame, onHost);
    exec.fence();
    return onHost;
  }

  ExecSpace exec;
  std::filesystem::path folder = testing::TempDir() + "cluster-reader-" + std::to_string(getpid());
  std::filesystem::path archive = folder / "archive.h5";
};

TEST_F(ClusterReading, GivesTheSameClustersFromEachFormatThatASinkWrites) {
  TPCZIP_SKIP_WITHOUT_SHARED();
  const std::filesystem::path original = sharedFolder() / "ctf/ans1.root";
  ClusterReader ctf(original);
  convert(ctf, archive, FileFormat::compressed);
  ClusterReader archived(archive);
  convert(archived, folder / "restored.root", FileFormat::root);
  convert(archived, folder / "flat.o2bin", FileFormat::o2Buffer);
  EXPECT_EQ(hashFile(folder / "restored.root"), hashFile(original));

  expectError(ErrorKind::limit, "frame tf0: needs", [&] { clustersOf(original, {.memory = {1000, "a test"}}); });

  FrameData decoded{"tf0", exec, clustersOf(original)};
  ASSERT_GT(decoded.clusters.time.size(), 1000U);
  const auto sink = createSink(folder / "clusters.h5", FileFormat::clusters);
  sink->write(decoded);
  sink->commit({});
  for (const char* name : {"archive.h5", "flat.o2bin", "clusters.h5"})
    EXPECT_EQ(difference(clustersOf(folder / name), decoded.clusters), "") << name;
}

TEST_F(ClusterReading, RefusesAnInexactFrameUnlessToldToAcceptIt) {
  TPCZIP_SKIP_WITHOUT_SHARED();
  const std::filesystem::path original = sharedFolder() / "ctf/ans1-pp.root";
  const ClusterReaderOptions wrongVariant{.o2Variant = O2Variant::angles2026};
  expectError(ErrorKind::badData, "wrong positions", [&] { clustersOf(original, wrongVariant); });

  ClusterReader ctf(original, wrongVariant);
  convert(ctf, archive, FileFormat::compressed);
  Workspace workspace;
  DeviceFrame frame;
  expectError(ErrorKind::badData, "wrong positions",
              [&] { ArchiveReader(archive).read(exec, "tf0", {}, workspace, frame); });
  EXPECT_NE(difference(clustersOf(archive, {.acceptInexact = true}), clustersOf(original)), "");
}

}  // namespace
}  // namespace tpczip::test
