#pragma once

#include <optional>
#include <string>

#include "plan/plan.hpp"
#include "report/results.hpp"

namespace tpczip::app {

// What ranks tell each other, as bytes. Names and paths arrive unchanged, whether or not they are UTF-8.

std::string packFile(const std::optional<PlannedFile>& file);
std::optional<PlannedFile> unpackFile(const std::string& body);

std::string packResult(const FileResult& result);
FileResult unpackResult(const std::string& body);

}  // namespace tpczip::app
