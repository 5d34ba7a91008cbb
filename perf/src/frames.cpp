#include "frames.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "simulate/simulate.hpp"
#include "tpczip/file_writer.hpp"
#include "tpczip/internal/cluster_format.hpp"

namespace tpczip::perf {
namespace {

constexpr std::uint32_t kTimeUnitsPerBin = 64;

/// Where everything goes in a repeated frame. In each row, the copies follow each other.
struct Repetition {
  std::uint32_t copies;
  std::vector<std::uint32_t> firstSlot;  ///< For each cluster, the place of its first copy.
  std::vector<std::uint32_t> rowLength;  ///< For each cluster, the step to its next copy.
  std::vector<std::uint32_t> newTrack;   ///< At copy * tracks + track.

  Repetition(const HostFrame& frame, std::uint32_t copyCount) : copies(copyCount), newTrack(frame.qPt.size() * copies) {
    for (std::uint32_t row = 0; row < kSectorRows; ++row) {
      const auto rowStart = static_cast<std::uint32_t>(firstSlot.size()) * copies;
      for (std::uint32_t at = 0; at < frame.nClusters(row); ++at) firstSlot.push_back(rowStart + at);
      rowLength.resize(firstSlot.size(), frame.nClusters(row));
    }
    std::iota(newTrack.begin(), newTrack.end(), 0U);
    std::shuffle(newTrack.begin(), newTrack.end(), std::mt19937_64(1));
  }

  [[nodiscard]] std::uint32_t slot(std::size_t cluster, std::uint32_t copy) const {
    return firstSlot.at(cluster) + rowLength[cluster] * copy;
  }
};

void repeatClusters(const HostFrame& from, const Repetition& plan, std::uint32_t period, const HostFrame& to) {
  for (std::uint32_t row = 0; row < kSectorRows; ++row) to.nClusters(row) = from.nClusters(row) * plan.copies;
  for (std::uint32_t copy = 0; copy < plan.copies; ++copy) {
    for (std::size_t cluster = 0; cluster < from.time.size(); ++cluster) {
      const std::uint32_t slot = plan.slot(cluster, copy);
      to.time(slot) = from.time(cluster) + period * copy;
      to.pad(slot) = from.pad(cluster);
      to.sigmaTime(slot) = from.sigmaTime(cluster);
      to.sigmaPad(slot) = from.sigmaPad(cluster);
      to.qMax(slot) = from.qMax(cluster);
      to.qTot(slot) = from.qTot(cluster);
      to.flags(slot) = from.flags(cluster);
      if (from.attachment.size() == 0) continue;
      const std::uint32_t word = from.attachment(cluster);
      to.attachment(slot) = word == 0 ? 0
                                      : (word & ~detail::kWordOwner) |
                                            plan.newTrack.at(copy * from.qPt.size() + (word & detail::kWordOwner));
    }
  }
}

void repeatTracks(const HostFrame& from, const Repetition& plan, const HostFrame& to) {
  const std::size_t tracks = from.qPt.size();
  for (std::size_t source = 0; source < plan.newTrack.size(); ++source) {
    const std::uint32_t track = plan.newTrack[source];
    to.qPt(track) = from.qPt(source % tracks);
    to.ok(track) = from.ok(source % tracks);
    to.looper(track) = from.looper(source % tracks);
    to.nHits(track) = from.nHits(source % tracks);
  }
  std::vector<std::size_t> firstHit(to.nHits.size());
  std::exclusive_scan(to.nHits.data(), to.nHits.data() + to.nHits.size(), firstHit.begin(), std::size_t{0});
  for (std::uint32_t copy = 0; copy < plan.copies; ++copy) {
    for (std::size_t track = 0, hit = 0; track < tracks; ++track) {
      const std::size_t first = firstHit[plan.newTrack[copy * tracks + track]];
      for (std::uint32_t step = 0; step < from.nHits(track); ++step, ++hit) {
        to.hitCluster(first + step) = plan.slot(from.hitCluster(hit), copy);
        to.hitState(first + step) = from.hitState(hit);
      }
    }
  }
}

}  // namespace

HostFrame simulatedFrame(std::uint64_t clusters) {
  HostFrame frame;
  detail::simulate({.clusters = clusters}, 0, frame);
  return frame;
}

HostFrame firstFrameOf(const std::string& path) {
  FileReader reader(path);
  HostFrame frame;
  if (!reader.frames().empty()) reader.read(ExecSpace(), reader.frames().front(), frame);
  if (frame.time.size() == 0) throw Error(ErrorKind::badData, path + ": the first frame has no clusters to measure");
  return frame;
}

HostFrame repeated(const HostFrame& frame, std::uint64_t copies) {
  if (copies == 1) return frame;
  const auto [earliest, latest] = std::minmax_element(frame.time.data(), frame.time.data() + frame.time.size());
  const std::uint32_t period = ((*latest - *earliest) / kTimeUnitsPerBin + 1) * kTimeUnitsPerBin;
  const std::uint64_t lastTime = *latest + period * (std::min<std::uint64_t>(copies, detail::kTimeLimit) - 1);
  if (lastTime >= detail::kTimeLimit) {
    throw Error(ErrorKind::limit, "times do not fit in 24 bits in " + std::to_string(copies) + " copies of the frame");
  }

  const FrameShape shape = frame.shape();
  HostFrame result;
  result.allocate(ExecSpace(),
                  {shape.clusters * copies, shape.tracks * copies, shape.hits * copies, shape.hasAttachment});
  result.solenoidBz = frame.solenoidBz;
  result.maxTimeBin = std::max(frame.maxTimeBin, static_cast<std::int32_t>(lastTime / kTimeUnitsPerBin));
  const Repetition plan(frame, static_cast<std::uint32_t>(copies));
  repeatClusters(frame, plan, period, result);
  repeatTracks(frame, plan, result);
  return result;
}

HostFrame frameOfAbout(const HostFrame& base, std::uint64_t clusters) {
  const std::uint64_t unit = base.time.size();
  return 4 * clusters < 3 * unit ? simulatedFrame(clusters) : repeated(base, (clusters + unit / 2) / unit);
}

void writeFrames(const std::string& path, const HostFrame& frame, std::uint64_t times) {
  IoOptions options;
  options.deflateLevel = 0;
  FileWriter writer(path, FileKind::clusters, options);
  for (std::uint64_t index = 0; index < times; ++index) writer.write("tf" + std::to_string(index), frame);
  writer.commit();
}

}  // namespace tpczip::perf
