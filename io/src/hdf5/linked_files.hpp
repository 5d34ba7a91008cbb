#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

enum class Reach : std::uint8_t {
  values,   ///< The files whose values a reader takes.
  anyLink,  ///< Also those that only a link under `extra/` names, which is copied as a link.
  frames,   ///< As `anyLink`, but not from within a frame or another member of the root.
};

struct LinkedFiles {
  std::vector<std::filesystem::path> paths;  ///< Sorted. `anyLink` leaves symbolic links in them, as these may change.
  bool areAll = true;                        ///< False if something that may lead to more could not be read.
};

/// The other files that `file` reaches through external links, virtual datasets and external storage. What cannot be
/// opened is no error here, since it fails again when it is read, with its place named.
LinkedFiles linkedFilesOf(hid_t file, Reach reach);

// These two look at a file piece by piece, and together reach all that `linkedFilesOf` does with `Reach::values`.

/// `isFrame` tells the members of the group `frames` that it leaves out.
bool linksOutsideFrames(hid_t file, hid_t frames, const std::function<bool(const std::string&)>& isFrame);
/// It leaves out the datasets `known`.
bool linksInFrame(hid_t file, hid_t frame, const std::vector<hid_t>& known);

}  // namespace tpczip::detail
