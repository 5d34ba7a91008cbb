#include "reference/rows.hpp"

#include <string>
#include <tuple>

#include "frame/checks.hpp"

namespace tpczip::detail::reference {

bool comesBefore(const Cluster& a, const Cluster& b) {
  return std::tie(a.time, a.pad, a.sigmaTime, a.sigmaPad, a.qMax, a.qTot, a.flags) <
         std::tie(b.time, b.pad, b.sigmaTime, b.sigmaPad, b.qMax, b.qTot, b.flags);
}

std::vector<std::uint64_t> rowStarts(std::string_view column, const MirrorView<std::uint32_t>& counts,
                                     std::uint64_t total) {
  std::vector<std::uint64_t> starts{0};
  for (std::size_t row = 0; row < counts.size(); ++row) starts.push_back(starts.back() + counts(row));
  if (starts.back() != total) {
    failData(std::string(column) + ": adds up to " + std::to_string(starts.back()) + ", but there are " +
             std::to_string(total) + " clusters");
  }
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

}  // namespace tpczip::detail::reference
