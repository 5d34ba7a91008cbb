#pragma once

#include <filesystem>

namespace tpczip::detail {

/// A fresh hidden name beside `path`, from which a later run can tell whether its writer is still alive:
/// `.<name>.<node>-<process>-<random>.tpczip-part`.
std::filesystem::path temporaryNameFor(const std::filesystem::path& path);

}  // namespace tpczip::detail
