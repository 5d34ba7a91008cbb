#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/window.hpp"

// Looks at files that may be anything, and finds out what it can.
namespace tpczip {

enum class FileFormat : std::uint8_t { unknown, clusters, compressed, otherHdf5, root, o2Buffer, o2Dump };

/// A file that is damaged at its start is unknown. Throws if it cannot be read, or is being written.
FileFormat formatOf(const std::filesystem::path& path);

/// A link that leads nowhere exists too.
bool entryExists(const std::filesystem::path& path);

/// Whether the file can be read and starts as ROOT's do. It reads four bytes, and does not call HDF5.
bool isRootFile(const std::filesystem::path& path);

/// The files that may be meant as dictionaries: each of `named` that is not a folder, and the ROOT files in each
/// folder.
std::vector<std::filesystem::path> filesForDictionaries(const std::vector<std::filesystem::path>& named);

struct FrameSize {
  std::string name;
  std::uint64_t clusters = 0;
  std::uint64_t bytes = 0;  ///< Of its values, as they are stored.
};

/// Where the bytes of a CTF file or a cluster file are, by its metadata. It needs no dictionary.
struct FileSizes {
  FileFormat format = FileFormat::unknown;
  bool isReadable = false;                           ///< If not, the others are empty.
  std::vector<FrameSize> frames{};                   ///< None for O2's buffers and dumps.
  std::map<std::string, std::uint64_t> detectors{};  ///< Of a CTF file: the bytes of each one's baskets.
};

FileSizes surveySizes(const std::filesystem::path& path);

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
  // `surveyFile` leaves these empty, since they take a look at each frame.
  FileSizes sizes;
  std::vector<Window> spans;  ///< Of the frames, for a skim.
};

FileSurvey surveyFile(const std::filesystem::path& path);

/// The files that this one links to, and whose change a reader would not notice. Nothing if it cannot be read.
std::vector<std::filesystem::path> filesToWatch(const std::filesystem::path& path);

}  // namespace tpczip
