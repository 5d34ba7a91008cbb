#pragma once

#include <string>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// Replaces a leading ~ and each ${VAR}, unless a file has that very name, and starts a relative path at `folder`.
/// Refuses a URL and "-".
Path resolvePath(const std::string& typed, const Path& folder);

}  // namespace tpczip::config
