#include "reference/rows.hpp"

#include <tuple>

#include "reference/range_checks.hpp"

namespace tpczip::detail::reference {

bool comesBefore(const Cluster& a, const Cluster& b) {
  return std::tie(a.time, a.pad, a.sigmaTime, a.sigmaPad, a.qMax, a.qTot, a.flags) <
         std::tie(b.time, b.pad, b.sigmaTime, b.sigmaPad, b.qMax, b.qTot, b.flags);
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
