#include "frames.hpp"

#include <algorithm>
#include <numeric>

#include "reference/rows.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {

std::uint32_t FrameBuilder::add(const Cluster& cluster) {
  clusters.push_back(cluster);
  return static_cast<std::uint32_t>(clusters.size() - 1);
}

void FrameBuilder::addTrack(const std::vector<Cluster>& hits, float qPt) {
  Track track{{}, qPt};
  for (const Cluster& cluster : hits) track.hits.push_back(add(cluster));
  tracks.push_back(track);
}

HostFrame FrameBuilder::build() const {
  FrameShape shape{clusters.size(), tracks.size(), 0, !words.empty()};
  for (const Track& track : tracks) shape.hits += track.hits.size();
  HostFrame frame;
  frame.allocate(ExecSpace(), shape);
  frame.solenoidBz = solenoidBz;
  frame.maxTimeBin = maxTimeBin;

  std::vector<std::uint32_t> next(kSectorRows);
  for (const Cluster& cluster : clusters) ++next[cluster.sector * kRows + cluster.row];
  std::copy(next.begin(), next.end(), frame.nClusters.data());
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  std::vector<std::uint32_t> slots;
  for (const Cluster& cluster : clusters) {
    const std::uint32_t slot = next[cluster.sector * kRows + cluster.row]++;
    detail::reference::putCluster(cluster, frame, slot);
    if (!words.empty()) frame.attachment.data()[slot] = words[slots.size()];
    slots.push_back(slot);
  }

  std::size_t hit = 0;
  for (std::size_t index = 0; index < tracks.size(); ++index) {
    const Track& track = tracks[index];
    frame.qPt.data()[index] = track.qPt;
    frame.ok.data()[index] = static_cast<std::uint8_t>(track.ok);
    frame.looper.data()[index] = static_cast<std::uint8_t>(track.looper);
    frame.nHits.data()[index] = static_cast<std::uint32_t>(track.hits.size());
    for (std::size_t at = track.hits.size(); at-- > 0; ++hit) {
      frame.hitCluster.data()[hit] = slots[track.hits[at]];
      frame.hitState.data()[hit] = track.states.empty() ? 0 : track.states[at];
    }
  }
  return frame;
}

Cluster clusterAt(std::uint32_t sector, std::uint32_t row, std::uint32_t time, std::uint32_t pad) {
  return {time,
          static_cast<std::uint16_t>(pad),
          20,
          16,
          30,
          96,
          0,
          static_cast<std::uint8_t>(sector),
          static_cast<std::uint8_t>(row)};
}

Cluster wildCluster(std::mt19937& random) {
  // Of any magnitude, not only large.
  const auto bits = [&](std::uint32_t most) {
    const auto count = static_cast<std::uint32_t>(random() % (most + 4));
    return static_cast<std::uint32_t>(random() & ((1U << std::min(count, most)) - 1));
  };
  return {bits(24),
          static_cast<std::uint16_t>(bits(16)),
          static_cast<std::uint8_t>(bits(8)),
          static_cast<std::uint8_t>(bits(8)),
          static_cast<std::uint16_t>(bits(16)),
          static_cast<std::uint16_t>(bits(16)),
          static_cast<std::uint8_t>(bits(8)),
          static_cast<std::uint8_t>(random() % kSectors),
          static_cast<std::uint8_t>(random() % 4 * 50)};
}

FrameBuilder wildFrame(std::uint32_t seed, std::uint32_t clusters) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  FrameBuilder frame;
  frame.solenoidBz = static_cast<float>(below(61)) - 30;
  for (std::uint32_t index = 0; index < clusters; ++index) {
    const bool copies = index > 0 && below(8) == 0;
    Cluster cluster = copies ? frame.clusters[below(index)] : wildCluster(random);
    cluster.qTot ^= below(2);
    frame.add(cluster);
  }
  const std::uint32_t tracks = clusters / 40 + 1;
  for (std::uint32_t index = 0; index < clusters; ++index) {
    const std::uint32_t verdict = below(4) == 0 ? below(32) << 26 : kGoodWord;
    frame.words.push_back(below(5) == 0 ? 0 : verdict | below(tracks));
  }
  for (std::uint32_t index = 0; index < tracks; ++index) {
    FrameBuilder::Track track{{}, static_cast<float>(below(5000)) / 100 - 25, below(8) != 0, below(8) == 0};
    for (std::uint32_t hits = below(10) == 0 ? below(400) : below(30); hits > 0; --hits) {
      const bool repeats = !track.hits.empty() && below(10) == 0;
      const std::uint32_t cluster = repeats ? track.hits.front() : below(clusters);
      if (below(4) != 0) frame.words[cluster] = kGoodWord | index;
      track.hits.push_back(cluster);
      track.states.push_back(static_cast<std::uint8_t>(below(6) == 0 ? below(256) : 0));
    }
    frame.tracks.push_back(track);
  }
  return frame;
}

HostFrame simulatedFrame(std::uint64_t seed, std::uint64_t clusters) {
  return simulated({.clusters = clusters, .seed = seed});
}

}  // namespace tpczip::test
