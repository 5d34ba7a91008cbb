#pragma once

#include <map>
#include <optional>
#include <string>

#include "layout/carried.hpp"
#include "layout/own_columns.hpp"

namespace tpczip::detail {

/// The user's datasets and attributes that are copied as they are, by the lengths of their axes. One with an entry for
/// each cluster cannot follow the clusters to another order. Those that the job names as not per cluster are left out.
class UnmovedValues {
 public:
  UnmovedValues() = default;
  static UnmovedValues ofRoot(const Carried& carried, const IoContext& context);
  static UnmovedValues ofFrame(const Carried& carried, const OwnColumns& columns, const IoContext& context);

  [[nodiscard]] bool empty() const { return firstOfLength_.empty(); }
  /// What messages call the first that has an axis of this length.
  [[nodiscard]] std::optional<std::string> find(std::uint64_t length) const;

 private:
  struct Search;

  std::map<std::uint64_t, std::string> firstOfLength_;
};

}  // namespace tpczip::detail
