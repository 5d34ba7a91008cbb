#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

// An input may keep its data in other files, through links or virtual datasets. Those are inputs too.
namespace tpczip::app {

/// Each file's path, size and time as JSON, or nothing if there are none. Throws if the output would replace one.
std::string recordLinkedInputs(const PlannedFile& file, const std::vector<config::Path>& linked);

/// Whether the files of such a record are still as they were, without reading them.
bool linkedInputsAreUnchanged(const std::string& record);

}  // namespace tpczip::app
