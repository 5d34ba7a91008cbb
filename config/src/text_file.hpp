#pragma once

#include <string>
#include <string_view>

#include "config/job.hpp"

namespace tpczip::config {

/// The whole of a file or pipe. Throws if there is more than `limitMib`.
std::string readBytes(const Path& file, std::size_t limitMib);

/// Text in UTF-8 or UTF-16, with any line ends and perhaps a byte order mark, as plain UTF-8 with line feeds.
std::string decodeText(std::string_view bytes);

}  // namespace tpczip::config
