#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Looks at files that may be anything, and finds out what it can.
namespace tpczip {

enum class FileFormat : std::uint8_t { unknown, clusters, compressed, otherHdf5, root, o2Buffer, o2Dump };

/// A file that is damaged at its start is unknown. Throws if it cannot be read, or is being written.
FileFormat formatOf(const std::filesystem::path& path);

/// A link that leads nowhere exists too.
bool entryExists(const std::filesystem::path& path);

/// Whether the file can be read and starts as ROOT's do. It reads four bytes, and does not call HDF5.
bool isRootFile(const std::filesystem::path& path);

/// What a job must know of an input before it starts. For a file that cannot be read all is empty: it fails in its
/// turn.
struct FileSurvey {
  std::vector<std::filesystem::path> linked;  ///< Through any link.
  bool hasAllLinks = false;                   ///< Whether it is certain that there are no more.
  std::vector<std::string> frames;
  bool isCompressed = false;
  bool holdsCtfFile = false;
  std::string ctfName;  ///< That file's own name, if it is known.
  bool isDictionary = false;
};

FileSurvey surveyFile(const std::filesystem::path& path);

}  // namespace tpczip
