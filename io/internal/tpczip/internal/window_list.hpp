#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "tpczip/window.hpp"

namespace tpczip::detail {

/// Those of a text file, or of a ROOT file in the form of an AO2D. They come sorted, and those that overlap are
/// joined. Throws if there are none. Its errors name the file.
std::vector<Window> readWindows(const std::filesystem::path& path);

/// Those windows of such a list that have a crossing in `span`.
std::span<const Window> windowsMeeting(std::span<const Window> list, Window span);

/// The crossings that are in both of two such lists.
std::vector<Window> sharedCrossings(std::span<const Window> list, std::span<const Window> other);

}  // namespace tpczip::detail
