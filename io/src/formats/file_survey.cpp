#include "tpczip/file_survey.hpp"

#include <algorithm>

#include "ctf/dictionary.hpp"
#include "formats/hdf5_source.hpp"
#include "hdf5/linked_files.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip {
namespace detail {
namespace {

FileFormat formatOfHdf5(const std::filesystem::path& path) {
  const QuietHdf5 quiet;
  const Handle file = openHdf5File(path);
  Group root(openMember(file, "."));
  Attributes attributes(root.handle);
  const std::string format = attributes.isText("format") ? attributes.text("format") : "";
  for (const auto& [name, contents] :
       {std::pair("tpczip.clusters", FileFormat::clusters), {"tpczip.compressed", FileFormat::compressed}}) {
    if (equalIgnoringCase(format, name)) return contents;
  }
  if (attributes.has("format") || !root.members.find("frames")) return FileFormat::otherHdf5;
  IoContext context(path, {});
  return Root(file, context).kind == FileKind::clusters ? FileFormat::clusters : FileFormat::compressed;
}

}  // namespace

FileFormat formatOfO2File(const std::filesystem::path& path) {
  // Stated conditions serve a buffer that lacks them, but contradict one that has others.
  for (const Conditions& conditions : {Conditions{}, Conditions{0.0F, 0}}) {
    try {
      return O2Reader(path, conditions).format() == O2Format::dump ? FileFormat::o2Dump : FileFormat::o2Buffer;
    } catch (const Error&) {
      continue;
    }
  }
  return FileFormat::unknown;
}

}  // namespace detail

using namespace detail;

bool entryExists(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

bool isRootFile(const std::filesystem::path& path) {
  try {
    std::array<std::uint8_t, sizeof ctf::kRootMagic> start{};
    Descriptor::openToRead(path).readUpTo(0, start.data(), start.size());
    return ctf::Cursor(start).number<std::uint32_t>() == ctf::kRootMagic;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::filesystem::path> filesForDictionaries(const std::vector<std::filesystem::path>& named) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : named) {
    std::error_code notListed;
    const std::filesystem::directory_iterator folder(path, notListed);
    if (notListed) files.push_back(path);
    const std::ptrdiff_t first = std::ssize(files);
    for (const auto& entry : folder) {
      if (isRootFile(entry.path())) files.push_back(entry.path());
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

FileFormat formatOf(const std::filesystem::path& path) {
  within(path.string(), [&] { Descriptor::openToRead(path); });
  if (isRootFile(path)) return FileFormat::root;
  try {
    return formatOfHdf5(path);
  } catch (const Error&) {
    return formatOfO2File(path);
  }
}

std::vector<std::filesystem::path> filesToWatch(const std::filesystem::path& path) {
  const QuietHdf5 quiet;
  try {
    if (isRootFile(path)) return {};
    const Handle file = openHdf5File(path);
    const Handle root = openMember(file, ".");
    Attributes attributes(root);
    // All that tpczip puts into a compressed frame has a checksum in that frame, so no frame need be opened.
    const bool isSealed = attributes.has("carriedChecksum") && attributes.isText("format") &&
                          attributes.text("format") == "tpczip.compressed";
    return linkedFilesOf(file, isSealed ? Reach::frames : Reach::anyLink).paths;
  } catch (const Error&) {
    return {};
  }
}

FileSurvey surveyFile(const std::filesystem::path& path) {
  const QuietHdf5 quiet;
  FileSurvey survey;
  try {
    if (isRootFile(path)) {
      survey.hasAllLinks = true;
      survey.isDictionary = ctf::findDictionary(ctf::RootFile(path)) != nullptr;
      return survey;
    }
    std::error_code ignored;
    if (std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found) {
      survey.hasAllLinks = true;
      return survey;
    }
    LinkedFiles linked = linkedFilesOf(openHdf5File(path), Reach::anyLink);
    survey.linked = std::move(linked.paths);
    survey.hasAllLinks = linked.areAll;
    Hdf5Source source(path, {});
    survey.frames = source.info().frames;
    survey.isCompressed = source.info().kind == FileKind::compressed;
    survey.holdsCtfFile = source.restoresOriginal();
    survey.ctfName = source.archive().entry().name;
  } catch (const Error&) {
    return survey;
  }
  return survey;
}

}  // namespace tpczip
