#pragma once

#include <string_view>
#include <vector>

#include "ctf/root_file.hpp"
#include "tpczip/window.hpp"

// Each gives the windows in the file's order. The texts of their errors do not name the file.
namespace tpczip::detail {

std::vector<Window> windowsOfText(std::string_view text);
std::vector<Window> windowsOfAo2d(const ctf::RootFile& file);

/// Throws if it is reversed.
Window checkedWindow(std::uint64_t first, std::uint64_t last);

/// Sorted, with those that overlap joined. Throws if there are none.
std::vector<Window> cleanList(std::vector<Window> windows);

}  // namespace tpczip::detail
