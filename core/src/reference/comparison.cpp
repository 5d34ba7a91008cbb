#include "tpczip/internal/reference.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "reference/expected_clusters.hpp"
#include "reference/rows.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {
namespace reference {
namespace {

constexpr std::size_t kDifferencesNamed = 4;

void nameCluster(const char* verdict, const Cluster& cluster, Comparison& comparison) {
  if (comparison.first.size() >= kDifferencesNamed) return;
  std::ostringstream text;
  text << "sector " << +cluster.sector << " row " << +cluster.row << ' ' << verdict << " (time " << cluster.time
       << ", pad " << cluster.pad << ", sigmaTime " << +cluster.sigmaTime << ", sigmaPad " << +cluster.sigmaPad
       << ", qMax " << cluster.qMax << ", qTot " << cluster.qTot << ", flags " << +cluster.flags << ')';
  comparison.first.push_back(text.str());
}

template <class T>
void compareAttribute(const char* name, T original, T decoded, Comparison& comparison) {
  if (original == decoded) return;
  std::ostringstream text;
  text << std::setprecision(9) << name << " is " << decoded << ", but " << original << " in the original";
  comparison.first.push_back(text.str());
}

// Both are in canonical order, so one lost cluster does not make all later ones differ.
void compareRow(const std::vector<ExpectedClusters::Indexed>& expected, const std::vector<Cluster>& actual,
                Comparison& comparison) {
  auto want = expected.begin();
  auto have = actual.begin();
  while (want != expected.end() || have != actual.end()) {
    if (have == actual.end() || (want != expected.end() && comesBefore(want->cluster, *have))) {
      ++comparison.nMissing;
      nameCluster("lacks", (want++)->cluster, comparison);
    } else if (want == expected.end() || comesBefore(*have, want->cluster)) {
      ++comparison.nUnexpected;
      nameCluster("should not have", *have++, comparison);
    } else {
      ++want;
      ++have;
    }
  }
}

}  // namespace
}  // namespace reference

std::string Comparison::describe() const {
  if (equal()) return "no cluster differs";
  std::string line = "clusters missing: " + std::to_string(nMissing) + ", unexpected: " + std::to_string(nUnexpected);
  for (const std::string& difference : first) line += "; " + difference;
  return line;
}

Comparison compareWithOriginal(const HostFrame& original, const CompressionSettings& settings,
                               const HostFrame& decoded) {
  const ExpectedClusters expected(original, settings);
  checkLengths(decoded);
  const auto starts = reference::rowStarts("clusters/nClusters", decoded.nClusters, decoded.time.size());

  Comparison comparison;
  comparison.nCappedValues = expected.cappedValues();
  reference::compareAttribute("solenoidBz", original.solenoidBz, decoded.solenoidBz, comparison);
  reference::compareAttribute("maxTimeBin", original.maxTimeBin, decoded.maxTimeBin, comparison);
  std::vector<Cluster> actual;
  for (std::uint32_t row = 0; row < kSectorRows; ++row) {
    actual.clear();
    for (auto i = starts[row]; i < starts[row + 1]; ++i) actual.push_back(reference::clusterAt(decoded, i, row));
    std::sort(actual.begin(), actual.end(), reference::comesBefore);
    reference::compareRow(expected.row(row), actual, comparison);
  }
  return comparison;
}

}  // namespace tpczip::detail
