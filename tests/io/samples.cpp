#include "samples.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::test {
namespace {

template <class View>
void fillBelow(const View& view, std::uint64_t limit, std::mt19937& random) {
  std::generate_n(view.data(), view.size(), [&] { return static_cast<typename View::value_type>(random() % limit); });
}

template <class View>
void spreadCounts(const View& counts, std::uint64_t total, std::mt19937& random) {
  auto* first = counts.data();
  std::fill_n(first, counts.size(), 0);
  for (const std::size_t size = counts.size(); total != 0; --total) ++first[random() % size];
}

}  // namespace

HostFrame sampleClusters(std::uint64_t clusters, std::uint64_t tracks, std::uint32_t seed) {
  std::mt19937 random(seed);
  HostFrame frame;
  frame.allocate(ExecSpace(), {clusters, tracks, 5 * tracks, tracks != 0});
  frame.solenoidBz = -5.00668F;
  frame.maxTimeBin = 2047;
  // Below 128, so that even a signed byte holds them.
  detail::forEachFrameColumn(
      frame.shape(), [&](const char*, std::uint64_t, auto& view) { fillBelow(view, 128, random); }, frame);
  fillBelow(frame.time, 1 << 24, random);
  fillBelow(frame.pad, 1 << 16, random);
  fillBelow(frame.attachment, std::min<std::uint64_t>(tracks, 128), random);
  fillBelow(frame.ok, 2, random);
  fillBelow(frame.looper, 2, random);
  fillBelow(frame.hitCluster, clusters, random);
  spreadCounts(frame.nClusters, clusters, random);
  spreadCounts(frame.nHits, frame.hitCluster.size(), random);
  for (std::size_t track = 0; track < tracks; ++track) frame.qPt(track) = frame.qPt(track) / 7 - 9;
  return frame;
}

HostCompressedFrame sampleColumns(std::uint64_t unattached, std::uint64_t tracks) {
  std::mt19937 random(2);
  HostCompressedFrame compressed;
  compressed.allocate(ExecSpace(), {.nTracks = tracks,
                                    .nAttachedClusters = 5 * tracks,
                                    .nUnattachedClusters = unattached,
                                    .nInputClusters = unattached + 5 * tracks + 11,
                                    .nRejectedClusters = 11,
                                    .digest = 0xFEDCBA9876543211,
                                    .solenoidBz = 2,
                                    .maxTimeBin = 512,
                                    .nCompressionModes = 7,
                                    .trackModel = kTrackModel,
                                    .sortOrder = SortOrder::zPadTime,
                                    .rejection = Rejection::B,
                                    .rejectQPtB5 = 12.5F,
                                    .bitsCharge = 4,
                                    .bitsWidth = 3});
  forEachColumn([&](ColumnInfo, auto& view) { fillBelow(view, 1000, random); }, compressed);
  spreadCounts(compressed.nSliceRowClusters, unattached, random);
  return compressed;
}

Bytes<MirrorSpace> sampleCodedBytes(std::size_t size) {
  std::mt19937 random(3);
  Bytes<MirrorSpace> coded;
  coded.allocate(ExecSpace(), size);
  fillBelow(coded.view, 256, random);
  return coded;
}

FrameValues valuesOf(const HostFrame& frame) {
  FrameValues values = {{"solenoidBz", {frame.solenoidBz}}, {"maxTimeBin", {static_cast<double>(frame.maxTimeBin)}}};
  detail::forEachFrameColumn(
      frame.shape(), [&](const char* name, std::uint64_t, const auto& view) { values[name] = entriesOfView(view); },
      frame);
  return values;
}

FrameValues valuesOf(const HostCompressedFrame& compressed) {
  FrameValues values;
  forEachColumn([&](ColumnInfo column, const auto& view) { values[std::string(column.name)] = entriesOfView(view); },
                compressed);
  return values;
}

std::string bytesOf(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void putBytes(const std::filesystem::path& path, const std::string& bytes) {
  std::filesystem::remove(path);  // Some file systems flush a file that is cut to nothing and written again.
  std::ofstream(path, std::ios::binary) << bytes;
}

void expectIoError(const std::function<void()>& work, ErrorKind kind, const std::vector<std::string>& parts) {
  try {
    work();
    ADD_FAILURE() << "no error, expected " << testing::PrintToString(parts);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("\n")));
    for (const std::string& part : parts) EXPECT_THAT(error.what(), testing::HasSubstr(part));
  }
}

IoTest::IoTest() {
  std::string pattern = (std::filesystem::temp_directory_path() / "tpczip-io-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder = pattern;
  path = folder / "file.h5";
  options.warn = [this](const std::string& line) { warnings.push_back(line); };
}

IoTest::~IoTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

void IoTest::store(const HostFrame& frame) const {
  FileWriter writer(path, FileKind::clusters, options);
  writer.write("tf0", frame);
  writer.commit();
}

void IoTest::store(const HostCompressedFrame& compressed) const {
  FileWriter writer(path, FileKind::compressed, options);
  writer.write("tf0", compressed);
  writer.commit();
}

HostFrame IoTest::loadClusters() const {
  HostFrame frame;
  FileReader(path, options).read(exec, "tf0", frame);
  return frame;
}

HostCompressedFrame IoTest::loadColumns() const {
  HostCompressedFrame compressed;
  FileReader(path, options).read(exec, "tf0", compressed);
  return compressed;
}

std::vector<std::string> IoTest::listing() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace tpczip::test
