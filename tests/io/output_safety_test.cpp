// An output is whole or absent, whatever goes wrong.

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>

#include "plain_hdf5.hpp"
#include "samples.hpp"
#include "system_faults.hpp"
#include "tpczip/internal/pending_file.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class OutputSafety : public IoTest {
 protected:
  OutputSafety() { putBytes(path, "old"); }

  void expectOnlyTheOldOutput() const {
    EXPECT_THAT(listing(), ElementsAre("file.h5"));
    EXPECT_EQ(bytesOf(path), "old");
    EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_GROUP | H5F_OBJ_DATASET), 0);
  }

  /// Runs `work` in a child process, and gives its id once it has ended, but before it is reaped.
  static pid_t runInChild(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child == 0) {
      work();
      _exit(1);
    }
    siginfo_t ended = {};
    waitid(P_PID, child, &ended, WEXITED | WNOWAIT);
    return child;
  }

  static int statusOfChild(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  const HostCompressedFrame columns = sampleColumns();
};

TEST_F(OutputSafety, TheNameChangesOnlyAtTheCommitWhichSyncsTheFileAndItsFolder) {
  {
    FileWriter writer(path, FileKind::compressed);
    writer.write("tf0", columns);
    EXPECT_EQ(listing().size(), 2);
    EXPECT_TRUE(detail::isTemporaryName(listing().front()));
  }
  expectOnlyTheOldOutput();
  const SystemFaults watch;
  store(columns);
  EXPECT_EQ(watch.syncs, 2);
  EXPECT_THAT(listing(), ElementsAre("file.h5"));
}

TEST_F(OutputSafety, AFullDiskAtAnyPointLeavesTheOldOutput) {
  const auto writeMany = [&](const fs::path& to) {
    FileWriter writer(to, FileKind::compressed);
    // So many that HDF5 has to write metadata out and read it back on the way.
    for (int frame = 0; frame < 30; ++frame) writer.write("tf" + std::to_string(frame), columns);
    return static_cast<std::int64_t>(writer.commit().value_or(0));
  };
  const std::int64_t size = writeMany(folder / "whole.h5");
  fs::remove(folder / "whole.h5");
  for (const std::int64_t freeBytes : {std::int64_t{0}, std::int64_t{100}, size / 3, size * 4 / 5, size * 9 / 10}) {
    SystemFaults faults;
    faults.freeDiskBytes = freeBytes;
    expectIoError([&] { writeMany(path); }, ErrorKind::io, {"file.h5: cannot write: No space left"});
    expectOnlyTheOldOutput();
  }
  SystemFaults faults;
  faults.freeDiskBytes = 100;
  expectIoError([&] { writeO2(path, sampleClusters()); }, ErrorKind::io, {"No space left"});
  expectOnlyTheOldOutput();
}

TEST_F(OutputSafety, AFailedSyncLeavesTheOldOutput) {
  SystemFaults faults;
  faults.syncError = EDQUOT;
  expectIoError([&] { store(columns); }, ErrorKind::io, {"file.h5: cannot write", "quota"});
  expectOnlyTheOldOutput();
}

TEST_F(OutputSafety, AFileSizeLimitIsAnErrorAndNotASignal) {
  rlimit before = {};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {4096, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  FileWriter writer(path, FileKind::compressed);
  setrlimit(RLIMIT_FSIZE, &before);
  expectIoError([&] { FileWriter(std::move(writer)).write("tf0", columns); }, ErrorKind::io,
                {"file size limit of 4096"});
  expectOnlyTheOldOutput();
}

TEST_F(OutputSafety, FileSystemsWithoutLocksWork) {
  for (const int code : {37, 38, 524}) {
    SystemFaults faults;
    faults.lockError = code;
    store(columns);
    EXPECT_EQ(loadColumns().header, columns.header) << code;
  }
}

TEST_F(OutputSafety, TwoWritersOfOneNameDoNotHarmEachOther) {
  for (const int linkError : {0, EPERM}) {
    SystemFaults faults;
    faults.linkError = linkError;
    fs::remove(path);
    FileWriter first(path, FileKind::compressed);
    FileWriter second(path, FileKind::compressed);
    first.write("first", columns);
    second.write("second", columns);
    EXPECT_EQ(detail::removeLeftovers(folder), 0);
    EXPECT_NE(first.commit(std::nullopt, IfExists::keep), std::nullopt);
    EXPECT_EQ(second.commit(std::nullopt, IfExists::keep), std::nullopt);
    EXPECT_THAT(FileReader(path).frames(), ElementsAre("first"));
    EXPECT_THAT(listing(), ElementsAre("file.h5"));
  }
}

TEST_F(OutputSafety, AWriterWhoseTemporaryWasRemovedStillFinishes) {
  FileWriter writer(path, FileKind::compressed);
  writer.write("tf0", columns);
  fs::remove(folder / listing().front());
  writer.commit();
  EXPECT_EQ(valuesOf(loadColumns()), valuesOf(columns));
  EXPECT_THAT(listing(), ElementsAre("file.h5"));
}

TEST_F(OutputSafety, TheLeftoverOfAKilledRunIsRemovedByTheNext) {
  for (const bool isReaped : {true, false}) {
    const pid_t child = runInChild([&] {
      const detail::PendingFile pending(path);
      raise(SIGKILL);
    });
    if (isReaped) statusOfChild(child);
    EXPECT_EQ(detail::removeLeftovers(folder), 1);
    if (!isReaped) statusOfChild(child);
    expectOnlyTheOldOutput();
  }
}

TEST_F(OutputSafety, AnotherNodesTemporaryIsRemovedOnlyAfterALongSilence) {
  const fs::path foreign = folder / ".file.h5.123-99999999-5.tpczip-part";
  putBytes(foreign, "x");
  EXPECT_EQ(detail::removeLeftovers(folder), 0);
  for (const fs::path& file : {foreign, path})
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::minutes(11));
  EXPECT_EQ(detail::removeLeftovers(folder), 1);
  EXPECT_EQ(detail::removeLeftovers(folder / "absent"), 0);
  expectOnlyTheOldOutput();
}

TEST_F(OutputSafety, ASignalHandlerCanAbandonAllOutputs) {
  const pid_t child = runInChild([&] {
    detail::PendingFile first(path);
    const detail::PendingFile second(folder / "second.h5");
    std::signal(SIGTERM, [](int) { detail::abandonPendingFiles(); });
    raise(SIGTERM);
    try {
      first.commit(IfExists::replace);
    } catch (const Cancelled&) {
      _exit(75);
    }
  });
  EXPECT_EQ(WEXITSTATUS(statusOfChild(child)), 75);
  expectOnlyTheOldOutput();
}

TEST_F(OutputSafety, LongReadsAndWritesCanBeCancelledPartWay) {
  const HostFrame frame = sampleClusters(300000, 0);
  int polls = 0;
  options.cancelled = [&] { return ++polls % 3 == 0; };
  EXPECT_THROW(store(frame), Cancelled);
  expectOnlyTheOldOutput();
  FileWriter writer(path, FileKind::clusters);
  writer.write("tf0", frame);
  writer.commit();
  EXPECT_THROW((void)loadClusters(), Cancelled);
  EXPECT_THROW(hashFile(path, options), Cancelled);
}

TEST_F(OutputSafety, FoldersAreMadeAndWhatIsNoFileIsNeverReplaced) {
  const fs::path deep = folder / "a b" / "é" / std::string(255, 'n');
  FileWriter(deep, FileKind::clusters).commit();
  EXPECT_TRUE(fs::is_regular_file(deep));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  expectIoError([&] { FileWriter(folder / "pipe", FileKind::clusters); }, ErrorKind::io,
                {"pipe: is not a regular file"});
  expectIoError([&] { FileWriter(folder, FileKind::clusters); }, ErrorKind::io, {"is a folder"});
  expectIoError([&] { FileWriter(path / "below.h5", FileKind::clusters); }, ErrorKind::io,
                {"cannot create its folder"});
}

}  // namespace
}  // namespace tpczip::test
