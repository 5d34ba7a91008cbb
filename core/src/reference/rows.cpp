#include "reference/rows.hpp"

#include <tuple>

#include "reference/range_checks.hpp"

namespace tpczip::detail::reference {

bool comesBefore(const Cluster& a, const Cluster& b) {
  return std::tie(a.time, a.pad, a.sigmaTime, a.sigmaPad, a.qMax, a.qTot, a.flags) <
         std::tie(b.time, b.pad, b.sigmaTime, b.sigmaPad, b.qMax, b.qTot, b.flags);
}

std::uint64_t hashOf(const Cluster& c) {
  const auto mix = [](std::uint32_t value, std::uint32_t factor) { return (value * factor) ^ (value * factor >> 15); };
  const std::uint32_t place = (c.sector * kRows + c.row + 1) * 0x9E3779B1U;
  const std::uint32_t p = mix((c.time + c.flags * 0x1000000U) ^ place, 0x85EBCA6B);
  const std::uint32_t q = mix((c.pad + c.sigmaTime * 0x10000U + c.sigmaPad * 0x1000000U) ^ p, 0xC2B2AE35);
  const std::uint32_t r = mix((c.qMax + c.qTot * 0x10000U) ^ q, 0x27D4EB2F);
  const std::uint32_t low = mix(r + p, 0x165667B1);
  const std::uint32_t high = mix(low + q, 0x2C1B3C6D);
  return std::uint64_t{high} << 32 | low;
}

std::vector<std::uint64_t> rowStarts(const char* column, const MirrorView<std::uint32_t>& counts, std::uint64_t total) {
  std::vector<std::uint64_t> starts{0};
  for (std::size_t row = 0; row < counts.size(); ++row) starts.push_back(starts.back() + counts(row));
  checkSum(column, starts.back(), total);
  return starts;
}

Cluster clusterAt(const HostFrame& frame, std::uint64_t index, std::uint32_t sectorRow) {
  return {.time = frame.time(index),
          .pad = frame.pad(index),
          .sigmaTime = frame.sigmaTime(index),
          .sigmaPad = frame.sigmaPad(index),
          .qMax = frame.qMax(index),
          .qTot = frame.qTot(index),
          .flags = frame.flags(index),
          .sector = static_cast<std::uint8_t>(sectorRow / kRows),
          .row = static_cast<std::uint8_t>(sectorRow % kRows)};
}

void putCluster(const Cluster& cluster, const HostFrame& frame, std::uint64_t index) {
  frame.time(index) = cluster.time;
  frame.pad(index) = cluster.pad;
  frame.sigmaTime(index) = cluster.sigmaTime;
  frame.sigmaPad(index) = cluster.sigmaPad;
  frame.qMax(index) = cluster.qMax;
  frame.qTot(index) = cluster.qTot;
  frame.flags(index) = cluster.flags;
}

}  // namespace tpczip::detail::reference
