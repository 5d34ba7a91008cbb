#pragma once

#include <filesystem>

namespace tpczip::detail {

/// A fresh hidden name beside `path`, from which a later run can tell whether its writer is still alive:
/// `.<name>.<node>-<process>-<random>.tpczip-part`.
std::filesystem::path temporaryNameFor(const std::filesystem::path& path);
/// `.<name><suffix>` beside `path`, with a hash in the place of a long name.
std::filesystem::path hiddenNameFor(const std::filesystem::path& path, const std::string& suffix);

}  // namespace tpczip::detail
