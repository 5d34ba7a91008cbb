#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tpczip/config/job.hpp"

// The table `o2.runs`. Its rows are sections whose names the user chooses, as in o2.runs.529397.solenoid_bz.
namespace tpczip::config {

inline constexpr std::string_view kRunTable = "o2.runs";

/// What a key below the table names.
struct RunKey {
  RunRow row;          ///< Without values.
  std::string column;  ///< Empty for the row itself.
};

/// Nothing for a key that is not below the table. Throws if it names no runs, or an unknown column.
std::optional<RunKey> runKeyOf(std::string_view key);

/// The job's row for the runs of `named`, which is added if it is new. Throws if another row has some of them.
RunRow& rowFor(const RunRow& named, Job& job);

}  // namespace tpczip::config
