#pragma once

#include <string>
#include <string_view>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// The whole of a file or pipe. Throws if there is more than `limitMib`.
std::string readBytes(const Path& file, std::size_t limitMib);

/// Gives UTF-8 with line feeds. The bytes are UTF-8, unless their byte order mark says UTF-16.
std::string decodeText(std::string_view bytes);

}  // namespace tpczip::config
