#include "cluster/truncation.hpp"

#include "tpczip/internal/truncated.hpp"

namespace tpczip::detail {

Cluster truncated(Cluster cluster, const CompressionSettings& settings) {
  const Fields kept =
      Truncation::of(settings)({0, 0, cluster.sigmaTime, cluster.sigmaPad, cluster.qMax, cluster.qTot, 0});
  cluster.sigmaTime = static_cast<U8>(kept.sigmaTime);
  cluster.sigmaPad = static_cast<U8>(kept.sigmaPad);
  cluster.qMax = static_cast<U16>(kept.qMax);
  cluster.qTot = static_cast<U16>(kept.qTot);
  return cluster;
}

}  // namespace tpczip::detail
