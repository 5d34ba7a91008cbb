#include <algorithm>
#include <numeric>
#include <random>

#include "frames.hpp"
#include "support/codec_calls.hpp"
#include "support/indexed_frame.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip::test {
namespace {

using Numbers = std::vector<std::uint32_t>;

IndexedFrame withIndex(const HostFrame& frame, const CompressionSettings& settings, Kernels kernels = Kernels::host) {
  Workspace workspace(kernels);
  DeviceFrame input;
  DeviceCompressedFrame columns;
  toDevice(ExecSpace(), frame, input);
  compress(ExecSpace(), input, settings, workspace, columns);
  return IndexedFrame::of(columns, workspace);
}

/// The same cut on the whole frame, in plain loops. It also gives the indices of the tracks that stay.
std::pair<HostFrame, Numbers> cutOf(const HostFrame& whole, const DecompressionSettings& settings) {
  const Filters& filters = settings.filters;
  const std::uint32_t* const times = whole.time.data();
  const std::uint32_t* const hitCluster = whole.hitCluster.data();
  std::vector<char> marks(whole.time.size());
  char* const keep = marks.data();
  for (std::uint32_t row = 0, cluster = 0; row < kSectorRows; ++row) {
    const bool hasSector = !filters.sectors || std::ranges::count(*filters.sectors, row / kRows) != 0;
    for (const std::uint32_t end = cluster + whole.nClusters(row); cluster < end; ++cluster) {
      const std::uint32_t bin = times[cluster] / 64;
      keep[cluster] = hasSector && bin >= filters.timeFrom && (filters.timeCut == 0 || bin < filters.timeCut) ? 1 : 0;
    }
  }
  Numbers tracks;
  Numbers hits;
  for (std::uint32_t track = 0, end = 0; settings.withTracks && track < whole.nHits.size(); ++track) {
    const std::uint32_t* const first = hitCluster + std::exchange(end, end + whole.nHits(track));
    if (std::none_of(first, hitCluster + end, [&](std::uint32_t cluster) { return keep[cluster] != 0; })) continue;
    tracks.push_back(track);
    hits.insert(hits.end(), first, hitCluster + end);
  }
  for (const std::uint32_t cluster : hits) keep[cluster] = 1;
  Numbers kept;
  Numbers newPlaces(marks.size());
  Numbers counts(kSectorRows);
  for (std::uint32_t row = 0, cluster = 0; row < kSectorRows; ++row) {
    for (const std::uint32_t end = cluster + whole.nClusters(row); cluster < end; ++cluster) {
      if (keep[cluster] == 0) continue;
      newPlaces[cluster] = static_cast<std::uint32_t>(kept.size());
      kept.push_back(cluster);
      ++counts[row];
    }
  }
  HostFrame cut;
  cut.allocate(ExecSpace(), {kept.size(), tracks.size(), hits.size()});
  cut.solenoidBz = whole.solenoidBz;
  cut.maxTimeBin = whole.maxTimeBin;
  const auto gather = [](const Numbers& indices, const auto* from, auto* to) {
    for (const std::uint32_t index : indices) *to++ = from[index];
  };
  std::ranges::copy(counts, cut.nClusters.data());
  detail::forEachClusterField(
      [&](const char*, const auto& from, const auto& to) { gather(kept, from.data(), to.data()); }, whole, cut);
  gather(tracks, whole.qPt.data(), cut.qPt.data());
  gather(tracks, whole.ok.data(), cut.ok.data());
  gather(tracks, whole.looper.data(), cut.looper.data());
  gather(tracks, whole.nHits.data(), cut.nHits.data());
  gather(hits, newPlaces.data(), cut.hitCluster.data());
  std::fill_n(cut.hitState.data(), hits.size(), 0);
  return {cut, tracks};
}

/// Its edges are those of clusters, where a mistake by one would show.
DecompressionSettings randomSelection(const HostFrame& whole, std::mt19937& random) {
  const auto someBin = [&] { return whole.time(random() % whole.time.size()) / 64 + random() % 2; };
  DecompressionSettings settings{.withTracks = random() % 3 != 0, .filters = {}};
  if (random() % 4 != 0) {
    for (std::uint32_t& sector : settings.filters.sectors.emplace(random() % 4)) sector = random() % kSectors;
  }
  if (random() % 3 != 0) settings.filters.timeFrom = someBin();
  if (random() % 3 != 0 || !settings.filters.any()) settings.filters.timeCut = someBin() + 1;
  return settings;
}

/// Gives the number of selections that skipped some block.
int expectSelectionsToEqualCuts(const IndexedFrame& stored, std::uint32_t seed, int rounds) {
  const HostCompressedFrame columns = ansDecoded(stored.header, stored.bytes);
  const HostFrame whole = decompressed(columns, {.withTracks = true, .filters = {}});
  std::mt19937 random(seed);
  std::array<Workspace, 2> workspaces{Workspace(Kernels::host), Workspace(Kernels::team)};
  DeviceFrame frame;
  int excerpts = 0;
  for (int round = 0; round < rounds; ++round) {
    SCOPED_TRACE("seed " + std::to_string(seed) + ", round " + std::to_string(round));
    const DecompressionSettings settings = randomSelection(whole, random);
    const auto [cut, tracks] = cutOf(whole, settings);
    const IndexedFrame::Outcome outcome = stored.select(settings, workspaces.at(round % 2), frame);
    if (!outcome.wasExcerpt) {
      EXPECT_EQ(difference(decompressed(columns, settings, round % 2 == 0 ? Kernels::host : Kernels::team), cut), "");
      continue;
    }
    ++excerpts;
    EXPECT_EQ(difference(hostCopy(frame), cut), "");
    EXPECT_EQ(outcome.tracks, tracks);
  }
  return excerpts;
}

/// Tracks that each keep to a sector and to a time of their own, and long rows of other clusters.
FrameBuilder frameOfRuns(const Numbers& trackLengths, const Numbers& rowLengths) {
  FrameBuilder frame;
  for (std::uint32_t track = 0; track < trackLengths.size(); ++track) {
    std::vector<Cluster> hits;
    hits.reserve(trackLengths[track]);
    for (std::uint32_t hit = 0; hit < trackLengths[track]; ++hit)
      hits.push_back(clusterAt(5 * track, hit % kRows, 64'000 * track + hit, 2000 + hit % 7));
    frame.addTrack(hits);
  }
  for (std::uint32_t row = 0; row < rowLengths.size(); ++row) {
    for (std::uint32_t at = 0; at < rowLengths[row]; ++at)
      frame.add(clusterAt(5 * row, 151 - 30 * row, 9 * at, at % 4000));
  }
  return frame;
}

DecompressionSettings inSectors(const Numbers& sectors) {
  DecompressionSettings settings{.withTracks = true, .filters = {}};
  settings.filters.sectors = sectors;
  return settings;
}

TEST(Selections, EqualTheSameCutOnTheWholeFrame) {
  const HostFrame frame = simulated({.clusters = 300'000, .occupancy = 0.02});
  std::uint32_t seed = 0;
  for (const CompressionSettings& settings :
       {lossless(), lossy({.model = TrackModel::o2}), CompressionSettings{.differences = false}})
    EXPECT_GE(expectSelectionsToEqualCuts(withIndex(frame, settings), ++seed, 12), 4);
}

TEST(Selections, TakeAFrameWithoutTracksAndOneOfWildValues) {
  EXPECT_GE(expectSelectionsToEqualCuts(withIndex(simulatedFrame(2, 140'000), {.trackModel = false}), 4, 4), 1);
  EXPECT_GE(expectSelectionsToEqualCuts(withIndex(wildFrame(3, 140'000).build(), {.model = TrackModel::o2}), 5, 6), 1);
}

TEST(Selections, FollowTracksAndRowsThatFillBlocksOrEndWithThem) {
  const IndexedFrame stored =
      withIndex(frameOfRuns({32768, 100, 65535, 32669, 1, 300}, {32768, 5, 70'000, 28'299, 9}).build(), lossless());
  const HostFrame whole = decompressed(ansDecoded(stored.header, stored.bytes), {.withTracks = true, .filters = {}});
  DeviceFrame frame;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    Workspace workspace(kernels);
    for (const Numbers& sectors : {Numbers{0}, {5}, {10}, {15}, {20}, {25}, {0, 20}, {5, 15}, {35}, {}}) {
      const IndexedFrame::Outcome outcome = stored.select(inSectors(sectors), workspace, frame);
      ASSERT_TRUE(outcome.wasExcerpt);
      const auto [cut, tracks] = cutOf(whole, inSectors(sectors));
      EXPECT_EQ(difference(hostCopy(frame), cut), "") << testing::PrintToString(sectors);
      EXPECT_EQ(outcome.tracks, tracks);
    }
  }
}

class DamagedSelection : public testing::Test {
 protected:
  /// Each of its tracks fills a block, and so does each row.
  IndexedFrame stored = withIndex(frameOfRuns({32768, 32768, 32768}, {32768, 32768, 32768}).build(), lossless());
  Workspace workspace;
  DeviceFrame frame;
};

TEST_F(DamagedSelection, ReadsAndChecksOnlyTheBlocksThatItNeeds) {
  EXPECT_LT(stored.select(inSectors({0}), workspace, frame).bytesRead, stored.bytes.size() * 2 / 5);
  stored.bytes[stored.bytes.size() - 100] ^= 1;
  EXPECT_TRUE(stored.select(inSectors({0}), workspace, frame).wasExcerpt);
  expectError(ErrorKind::badData, "the checksum of block 7 differs",
              [&] { stored.select(inSectors({10}), workspace, frame); });
}

TEST_F(DamagedSelection, LeavesADamagedIndexOrHeadOrAnotherHeaderToTheWholeDecoder) {
  const auto isRefused = [&](const auto& change) {
    IndexedFrame changed = stored;
    change(changed);
    return !changed.select(inSectors({5}), workspace, frame).wasExcerpt;
  };
  for (std::size_t word = 0; word < stored.reach.size(); ++word)
    EXPECT_TRUE(isRefused([&](IndexedFrame& changed) { changed.reach[word] ^= 32; })) << word;
  for (const std::size_t at : {std::size_t{1}, std::size_t{16}, std::size_t{500}, stored.bytes.size() - 1})
    EXPECT_TRUE(isRefused([&](IndexedFrame& changed) { changed.bytes[at] ^= 8; })) << at;
  EXPECT_TRUE(isRefused([](IndexedFrame& changed) { changed.header.solenoidBz = 2; }));
  EXPECT_TRUE(isRefused([](IndexedFrame& changed) { ++changed.header.digest; }));
  EXPECT_FALSE(isRefused([](IndexedFrame& changed) { changed.reseal(); }));
}

TEST_F(DamagedSelection, NoticesAWrongIndexBehindARightChecksum) {
  const auto expectRefusal = [&](const auto& change) {
    IndexedFrame changed = stored;
    change(changed, std::span(changed.reach).subspan(detail::kReachWords));
    changed.reseal();
    expectError(ErrorKind::badData, "reach: does not describe the tracks of block 1",
                [&] { changed.select(inSectors({5}), workspace, frame); });
  };
  expectRefusal([](IndexedFrame&, auto entry) { entry[detail::lowSectorsWord] = 1; });
  expectRefusal([](IndexedFrame&, auto entry) { --entry[detail::latestWord]; });
  expectRefusal([](IndexedFrame&, auto entry) { entry[detail::beforeEndWord] -= 64; });
  expectRefusal([](IndexedFrame& changed, auto) { changed.header.solenoidBz = 2; });
}

TEST(Shapes, AgreeOnTheIndexOfTracksSimulated) {
  const HostFrame frame = simulatedFrame(4, detail::kFewestClustersWithReach);
  const ExecSpace exec;
  DeviceFrame input;
  DeviceFrame output;
  DeviceCompressedFrame columns;
  toDevice(exec, frame, input);
  std::vector<Numbers> found;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    Workspace workspace(kernels);
    compress(exec, input, lossless(), workspace, columns);
    found.push_back(valuesOf(hostCopy(columns).reach));
    decompressAndIndex(exec, columns, {}, workspace, output);
    found.push_back(valuesOf(hostCopy(columns).reach));
  }
  EXPECT_NE(found[0].at(detail::latestWord), 0U);
  EXPECT_THAT(found, testing::Each(found[0]));
}

}  // namespace
}  // namespace tpczip::test
