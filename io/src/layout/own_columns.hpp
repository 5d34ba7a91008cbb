#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/objects.hpp"
#include "hdf5/pieces.hpp"
#include "hdf5/raw_values.hpp"

namespace tpczip::detail {

/// For each cluster of an output, its index in the input's columns. Nothing if all keep their places.
using ClusterOrder = std::optional<std::vector<std::uint32_t>>;

/// A user's dataset with an entry for each cluster, or a group on the way to one.
struct OwnMember {
  std::string path;  ///< Below the frame.
  Handle object;
  Extents extents;  ///< From the clusters' axis on. Empty for a group.
};

/// The user's own columns of a frame.
struct OwnColumns {
  OwnColumns() = default;
  /// Looks through the members of `clusters` that nothing has asked for, and asks for those that it takes.
  OwnColumns(Group& clusters, std::uint64_t count);

  [[nodiscard]] bool empty() const { return members.empty(); }
  /// The most that writing one of them takes.
  [[nodiscard]] std::uint64_t scratchBytes() const;

  std::vector<OwnMember> members;    ///< Each group comes before what it holds.
  std::vector<std::string> misfits;  ///< What those groups hold that is no column.
};

/// All values of a column, in its own type.
class OwnValues {
 public:
  /// Throws for values that were never written, unless `context` takes the fill value.
  OwnValues(const OwnMember& column, const IoContext& context);

  [[nodiscard]] const Pieces& source() const { return source_; }
  [[nodiscard]] std::size_t bytesOfCluster() const { return bytesOfCluster_; }
  char* ofCluster(std::size_t index) { return values_.data() + index * bytesOfCluster_; }

 private:
  Pieces source_;
  RawValues values_;
  std::size_t bytesOfCluster_;
};

}  // namespace tpczip::detail
