#include "hdf5/backing.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "hdf5/lzf_filter.hpp"
#include "hdf5/objects.hpp"
#include "hdf5/virtual_sources.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kDeepestSource = 32;

H5T_conv_ret_t refuseInexact(H5T_conv_except_t, hid_t, hid_t, void*, void*, void* wasInexact) {
  *static_cast<bool*>(wasInexact) = true;
  return H5T_CONV_UNHANDLED;
}

}  // namespace

BoxSelection::BoxSelection(hid_t dataset, const Extents& offset, const Extents& count)
    : inFile(H5Dget_space(dataset)), inMemory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr)) {
  if (!count.empty())
    checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, offset.data(), nullptr, count.data(), nullptr));
}

Backing::Backing(hid_t dataset) : dataset_(dataset) {
  survey(dataset, {});
  // HDF5 takes a descriptor for a moment to find that a source is open already.
  if (isVirtual()) within("is virtual, and its sources", [&] { Descriptor::openToRead(fileNameOf(dataset)); });
}

void Backing::survey(hid_t dataset, std::vector<std::string> ancestors) {
  files_.insert(fileNameOf(dataset));
  const Handle properties(H5Dget_create_plist(dataset));
  const std::uint64_t bytes =
      saturatedProduct(entriesOf(Handle(H5Dget_space(dataset))), H5Tget_size(Handle(H5Dget_type(dataset))));
  if (bytes == 0) return;
  const H5D_layout_t layout = checked(H5Pget_layout(properties));
  if (layout == H5D_CHUNKED) return surveyChunks(dataset, properties);
  if (checked(H5Pget_external_count(properties)) != 0) return surveyRawFiles(dataset, properties, bytes);
  if (layout != H5D_VIRTUAL) {
    const std::uint64_t stored = storedBytesOf(dataset);
    hasUnwritten_ = hasUnwritten_ || stored == 0;
    // HDF5 would read past the end of such a dataset's bytes.
    if (layout == H5D_COMPACT && stored < bytes) failFile("is damaged: it has fewer bytes than entries");
    return;
  }
  virtuals_.push_back(dataset);
  ancestors.push_back(identityOf(dataset));
  if (ancestors.size() > kDeepestSource)
    throw Error(ErrorKind::limit, "virtual datasets are nested over the limit of 32 deep");
  forEachVirtualSource(dataset, properties, [&](Handle source) {
    const std::string identity = identityOf(source);
    if (std::ranges::count(ancestors, identity) != 0) failFile("leads back to itself");
    const auto [entry, isNew] = sources_.try_emplace(identity, std::move(source));
    if (isNew) survey(entry->second, ancestors);
  });
}

void Backing::surveyChunks(hid_t dataset, hid_t properties) {
  const Extents shape = chunkShapeOf(dataset, properties);
  largestChunkBytes_ = std::max(largestChunkBytes_, bytesOfBox(shape, Handle(H5Dget_type(dataset))));
  hasUnwritten_ =
      hasUnwritten_ || countWrittenChunks(dataset) < chunksInGrid(extentsOf(Handle(H5Dget_space(dataset))), shape);
  int packers = 0;
  for (const Filter& filter : filtersOf(properties)) {
    if (!filter.isInstalled()) missingFilter_ = filter;
    if (filter.id != H5Z_FILTER_SHUFFLE && filter.id != H5Z_FILTER_FLETCHER32) ++packers;
  }
  packsTwice_ = packsTwice_ || packers > 1;
}

void Backing::surveyRawFiles(hid_t dataset, hid_t properties, std::uint64_t bytes) {
  const Handle access(H5Dget_access_plist(dataset));
  const std::filesystem::path prefix =
      textFrom([&](char* text, std::size_t size) { return H5Pget_efile_prefix(access, text, size); });
  for (int index = 0; index < checked(H5Pget_external_count(properties)) && bytes != 0; ++index) {
    std::array<char, PATH_MAX> name = {};
    off_t offset = 0;
    hsize_t size = 0;
    checked(H5Pget_external(properties, index, name.size() - 1, name.data(), &offset, &size));
    const std::filesystem::path file = prefix / name.data();
    const std::uint64_t needed = std::min<std::uint64_t>(bytes, size);
    within("its external storage " + file.string(), [&] {
      const std::uint64_t found = Descriptor::openToRead(file).size();
      if (found < offset + needed)
        failFile("is cut short: it has " + std::to_string(found) + " bytes of " + std::to_string(offset + needed));
    });
    files_.insert(file);
    bytes -= needed;
  }
}

std::vector<hid_t> Backing::virtualsOtherThan(hid_t memoryType) const {
  std::vector<hid_t> others = virtuals_;
  std::erase_if(others,
                [&](hid_t dataset) { return checked(H5Tequal(Handle(H5Dget_type(dataset)), memoryType)) != 0; });
  return others;
}

void Backing::read(hid_t memoryType, const Extents& offset, const Extents& count, void* target) const {
  const BoxSelection box(dataset_, offset, count);
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  bool wasInexact = false;
  if (isVirtual()) checked(H5Pset_type_conv_cb(transfer, refuseInexact, &wasInexact));
  allowShortLzfChunks(packsTwice_);
  if (H5Dread(dataset_, memoryType, box.inMemory, box.inFile, transfer, target) < 0) {
    if (missingFilter_) missingFilter_->failNotInstalled();
    failHdf5("cannot read");
  }
  if (wasInexact) failFile("is virtual, and a value of its sources does not fit its type");
}

}  // namespace tpczip::detail
