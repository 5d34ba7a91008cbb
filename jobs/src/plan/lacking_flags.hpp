#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>
#include "tpczip/config/job.hpp"

namespace tpczip::jobs {

/// The flag that brings `job`, whose settings are `asked`, back to the `recorded` ones, in words that follow a
/// difference. Empty unless the job leaves a key at a default that was the recorded value before version 2.
std::string adviceOnLackingFlags(const nlohmann::json& recorded, const nlohmann::json& asked, const config::Job& job);

}  // namespace tpczip::jobs
