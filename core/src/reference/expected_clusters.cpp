#include "reference/expected_clusters.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference/range_checks.hpp"
#include "reference/rows.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {
namespace reference {
namespace {

constexpr std::uint32_t kOwnerField = 0x03FFFFFF;
constexpr std::uint32_t kGoodLegBit = 0x10000000;
constexpr std::uint32_t kHighInclinationBit = 0x04000000;

void checkOriginal(const HostFrame& frame) {
  checkLengths(frame);
  if (!std::isfinite(frame.solenoidBz)) failData("solenoidBz: is not a finite number");
  const FrameShape shape = frame.shape();
  checkAllBelow("clusters/time", frame.time, kFirstBadTime);
  for (std::size_t i = 0; i < frame.attachment.size(); ++i) {
    const std::uint32_t word = frame.attachment(i);
    if (word != 0) checkBelow("clusters/attachment: owner", i, word & kOwnerField, shape.tracks);
  }
  std::uint64_t nHits = 0;
  for (std::size_t track = 0; track < shape.tracks; ++track) nHits += frame.nHits(track);
  checkSum("tracks/nHits", nHits, shape.hits);
  checkAllBelow("hits/cluster", frame.hitCluster, shape.clusters);
}

bool rejectsOwner(const HostFrame& frame, std::size_t track, float cut) {
  const float field = std::abs(frame.solenoidBz);
  const float scale = field <= 0.1F ? 1.0F : field / 5.00668F;
  return frame.looper(track) != 0 || std::abs(frame.qPt(track) * scale) > cut;
}

// Calls visit(cluster, rejected by A) once for each cluster whose word, given or derived, is not zero.
template <class Visitor>
void forEachClaimedCluster(const HostFrame& frame, float cut, const Visitor& visit) {
  for (std::size_t cluster = 0; cluster < frame.attachment.size(); ++cluster) {
    const std::uint32_t word = frame.attachment(cluster);
    if (word == 0) continue;
    visit(cluster, (word & kGoodLegBit) == 0 || (word & kHighInclinationBit) != 0 ||
                       rejectsOwner(frame, word & kOwnerField, cut));
  }
  if (frame.shape().hasAttachment) return;

  std::vector<bool> claimed(frame.time.size());
  std::size_t hit = 0;
  for (std::size_t track = 0; track < frame.qPt.size(); ++track) {
    for (const std::size_t end = hit + frame.nHits(track); hit < end; ++hit) {
      const std::uint32_t cluster = frame.hitCluster(hit);
      if (frame.ok(track) == 0 || (frame.hitState(hit) & kFitRejectedBits) != 0 || claimed[cluster]) continue;
      claimed[cluster] = true;
      visit(cluster, rejectsOwner(frame, track, cut));
    }
  }
}

std::vector<bool> findRejected(const HostFrame& frame, const CompressionSettings& settings) {
  std::vector<bool> rejected(frame.time.size(), settings.rejection == Rejection::B);
  if (settings.rejection == Rejection::none) return rejected;
  bool anyClaimed = false;
  forEachClaimedCluster(frame, settings.rejectQPtB5, [&](std::size_t cluster, bool rejectedByA) {
    rejected[cluster] = rejectedByA;
    anyClaimed = true;
  });
  if (settings.rejection == Rejection::B && !anyClaimed && !rejected.empty()) {
    failData("rejection B would drop every cluster, since no track claims any");
  }
  return rejected;
}

template <class T>
void keepLeadingBits(T& value, std::uint32_t bits, std::uint32_t cap) {
  const auto width = static_cast<std::uint32_t>(std::bit_width(value));
  if (bits == 0 || width <= bits) return;
  const std::uint32_t unit = 1U << (width - bits);
  value = static_cast<T>(std::min((value + unit / 2) / unit * unit, cap));
}

}  // namespace
}  // namespace reference

ExpectedClusters::ExpectedClusters(const HostFrame& original, const CompressionSettings& settings)
    : original_(&original), settings_(settings) {
  if (settings.chargeBits > 16 || settings.widthBits > 16) {
    throw Error(ErrorKind::badArgument, "charge_bits and width_bits must be from 0 to 16");
  }
  reference::checkOriginal(original);
  rowStart_ = reference::rowStarts("clusters/nClusters", original.nClusters, original.time.size());
  rejected_ = reference::findRejected(original, settings);
}

std::size_t ExpectedClusters::countInRow(std::uint32_t sectorRow) const {
  return std::count(rejected_.begin() + rowStart_.at(sectorRow), rejected_.begin() + rowStart_.at(sectorRow + 1),
                    false);
}

std::vector<ExpectedClusters::Indexed> ExpectedClusters::row(std::uint32_t sectorRow) const {
  std::vector<Indexed> clusters;
  for (std::uint64_t index = rowStart_.at(sectorRow); index < rowStart_.at(sectorRow + 1); ++index) {
    if (rejected_[index]) continue;
    clusters.push_back({reference::clusterAt(*original_, index, sectorRow), static_cast<std::uint32_t>(index)});
    Cluster& cluster = clusters.back().cluster;
    if (!settings_.truncate) continue;
    reference::keepLeadingBits(cluster.qTot, settings_.chargeBits, 25599);
    reference::keepLeadingBits(cluster.qMax, settings_.chargeBits, 1023);
    reference::keepLeadingBits(cluster.sigmaPad, settings_.widthBits, 255);
    reference::keepLeadingBits(cluster.sigmaTime, settings_.widthBits, 255);
  }
  std::stable_sort(clusters.begin(), clusters.end(),
                   [](const Indexed& a, const Indexed& b) { return reference::comesBefore(a.cluster, b.cluster); });
  return clusters;
}

std::uint64_t ExpectedClusters::cappedValues() const {
  const auto isCapped = [&](std::uint16_t value, std::uint32_t cap) {
    if (value <= cap) return false;
    reference::keepLeadingBits(value, settings_.chargeBits, cap);
    return value == cap;
  };
  std::uint64_t count = 0;
  for (std::size_t index = 0; settings_.truncate && index < rejected_.size(); ++index) {
    if (rejected_[index]) continue;
    if (isCapped(original_->qTot(index), 25599)) ++count;
    if (isCapped(original_->qMax(index), 1023)) ++count;
  }
  return count;
}

CompressionSettings settingsOf(const FrameHeader& header) {
  if (!header.settingsKnown) return {.truncate = false, .rejection = Rejection::none};
  return {.truncate = (header.nCompressionModes & kModeTruncate) != 0,
          .differences = (header.nCompressionModes & kModeDifferences) != 0,
          .trackModel = (header.nCompressionModes & kModeTrackModel) != 0,
          .sortOrder = header.sortOrder,
          .rejection = header.rejection,
          .rejectQPtB5 = header.rejectQPtB5,
          .chargeBits = header.bitsCharge,
          .widthBits = header.bitsWidth};
}

}  // namespace tpczip::detail
