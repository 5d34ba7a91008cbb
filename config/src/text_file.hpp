#pragma once

#include <string>
#include <string_view>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// The whole of a file or pipe. Throws if there is more than `limitMib`.
std::string readBytes(const Path& file, std::size_t limitMib);

/// Gives the text with line feeds, and without a byte order mark. Throws if it is plainly not UTF-8.
std::string decodeText(std::string_view bytes);

}  // namespace tpczip::config
