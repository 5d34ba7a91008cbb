#pragma once

#include <string>
#include <variant>

#include "config/job.hpp"

namespace tpczip::jobs {

/// The checked job that a call describes, or the text that --help or --version asks for. Throws for a wrong call.
std::variant<config::Job, std::string> readCommandLine(int argc, const char* const* argv);

}  // namespace tpczip::jobs
