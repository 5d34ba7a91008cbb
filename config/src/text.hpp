#pragma once

#include <string>
#include <string_view>

#include "tpczip/error.hpp"

namespace tpczip::config {

[[noreturn]] inline void failJob(const std::string& message) { throw Error(ErrorKind::badArgument, message); }

/// Calls `action`, and names `source` first in any Error from it.
template <class Action>
auto naming(const std::string& source, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.within(source);
  }
}

std::string lowerCase(std::string_view text);
std::string_view trimmed(std::string_view text);

/// In quotes, and cut short if it is long.
std::string inQuotes(std::string_view text);

}  // namespace tpczip::config
