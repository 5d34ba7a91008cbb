#pragma once

#include <string>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

// JSON may have comments and trailing commas here, and true, false and null in any letter case.

bool isJson(const std::string& text);

/// Assigns what the JSON `text` holds to the key or section `key`, or to the whole job if that is empty.
/// A fault in a whole job names its line.
void assignJson(const std::string& key, const std::string& text, const Path& folder, Job& job);

}  // namespace tpczip::config
