#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// Every key of the job by its full name, such as "storage.encoding". Paths are absolute.
nlohmann::ordered_json valuesByKey(const Job& job);

/// The same in sections: as a job file in any folder, it does the same again.
nlohmann::ordered_json toJson(const Job& job);

/// The double that prints with the fewest digits and still reads back as `value`.
double shortestDouble(float value);

}  // namespace tpczip::config
