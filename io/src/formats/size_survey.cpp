#include <algorithm>
#include <string>

#include "ctf/ctf_file.hpp"
#include "ctf/rest_sample.hpp"
#include "tpczip/file_survey.hpp"
#include "tpczip/frame_source.hpp"

namespace tpczip {
namespace {

void addSizesOfCtfFile(const std::filesystem::path& path, FileSizes& sizes) {
  const detail::ctf::RootFile root(path);
  const detail::ctf::Key* const key = root.find("ctf");
  if (key == nullptr) detail::failFile("is not a CTF file");
  const detail::ctf::RootTree tree(root, *key);
  std::uint64_t left = root.size();
  for (const auto& [branch, bytes] : tree.bytesOfBaskets()) {
    const std::string detector = detail::ctf::detectorOfBranch(branch);
    if (detector.empty()) continue;
    sizes.detectors[detector] += std::min(bytes, left);
    left -= std::min(bytes, left);
  }
  detail::ctf::CtfFile file(path);
  for (std::uint64_t index = 0; index < file.entries(); ++index) {
    const detail::ctf::Entry entry = file.describe(index);
    sizes.frames.push_back({detail::ctf::frameOfEntry(index), entry.header.nStoredClusters(), codedBytesOf(entry)});
  }
}

void addSizesOfClusterFile(const std::filesystem::path& path, FileSizes& sizes) {
  const auto source = openSource(path, {}, Formats::ofTpczip);
  if (source->info().kind != FileKind::clusters) detail::failFile("is not a cluster file");
  for (const std::string& name : source->info().frames) {
    FrameSize& frame = sizes.frames.emplace_back();
    frame.name = name;
    frame.clusters = source->clusterInfo(name).shape.clusters;
    for (const DatasetInfo& dataset : source->contentsOf(name).datasets) frame.bytes += dataset.storedBytes;
  }
}

}  // namespace

FileSizes surveySizes(const std::filesystem::path& path) {
  FileSizes sizes;
  try {
    sizes.format = formatOf(path);
    if (sizes.format == FileFormat::root) {
      addSizesOfCtfFile(path, sizes);
    } else if (sizes.format != FileFormat::o2Buffer && sizes.format != FileFormat::o2Dump) {
      addSizesOfClusterFile(path, sizes);
    }
  } catch (const Error&) {
    return {.format = sizes.format};
  }
  sizes.isReadable = true;
  return sizes;
}

}  // namespace tpczip
