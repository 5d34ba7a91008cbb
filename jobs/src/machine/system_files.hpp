#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tpczip::jobs {

/// The number that a file starts with, or with `label` the one after that word.
std::optional<std::uint64_t> numberInFile(const std::filesystem::path& file, const std::string& label = "");

/// The folders of this process's cgroup and of those above it, whose limits hold too, in both versions of cgroups.
std::vector<std::filesystem::path> cgroupFolders(const std::string& controller);

std::string hostName();

}  // namespace tpczip::jobs
