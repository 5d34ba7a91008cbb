// The kinds of errors, and the limits. tests/app/odd_files has all other forms of a cluster file, good and bad.

#include <sys/stat.h>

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
  PlainHdf5(path).put(deep, {1});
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
