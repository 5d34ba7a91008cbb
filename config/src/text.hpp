#pragma once

#include <string>
#include <string_view>

#include "tpczip/error.hpp"

namespace tpczip::config {

[[noreturn]] inline void failJob(const std::string& message) { throw Error(ErrorKind::badArgument, message); }

std::string lowerCase(std::string_view text);
std::string_view trimmed(std::string_view text);

/// In quotes, and cut short if it is long.
std::string inQuotes(std::string_view text);

}  // namespace tpczip::config
