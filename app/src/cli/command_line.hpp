#pragma once

#include <string>
#include <variant>

#include "tpczip/config/job.hpp"

namespace tpczip::app {

/// The checked job that a call describes, or the text that --help or --version asks for. Throws for a wrong call.
std::variant<config::Job, std::string> readCommandLine(int argc, const char* const* argv);

}  // namespace tpczip::app
