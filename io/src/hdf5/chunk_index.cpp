#include "hdf5/chunk_index.hpp"

#include <algorithm>
#include <array>

namespace tpczip::detail {

namespace {

herr_t readChunk(hid_t dataset, const Extents& offset, std::uint32_t& skippedFilters, void* bytes) {
#if H5_VERSION_GE(2, 0, 0)
  return H5Dread_chunk1(dataset, H5P_DEFAULT, offset.data(), &skippedFilters, bytes);
#else
  return H5Dread_chunk(dataset, H5P_DEFAULT, offset.data(), &skippedFilters, bytes);
#endif
}

}  // namespace

void Filter::failNotInstalled() const {
  failFile("needs the HDF5 filter " + std::to_string(id) + " (" + printable(name) +
           "), which is not installed: set HDF5_PLUGIN_PATH, or store it with deflate");
}

std::vector<Filter> filtersOf(hid_t properties) {
  constexpr std::size_t kMostParameters = 256;  // HDF5 refuses to give more.
  std::vector<Filter> filters(checked(H5Pget_nfilters(properties)));
  for (unsigned index = 0; index < filters.size(); ++index) {
    Filter& filter = filters[index];
    std::array<char, 64> name = {};
    std::size_t count = kMostParameters;
    filter.parameters.resize(count);
    filter.id = checked(H5Pget_filter2(properties, index, nullptr, &count, filter.parameters.data(), name.size() - 1,
                                       name.data(), nullptr));
    filter.parameters.resize(std::min(count, kMostParameters));
    filter.name = name.data();
  }
  return filters;
}

std::uint64_t bytesOfBox(const Extents& shape, hid_t type) {
  std::uint64_t bytes = H5Tget_size(type);
  for (const hsize_t extent : shape) bytes = saturatedProduct(bytes, extent);
  return bytes;
}

Extents chunkShapeOf(hid_t dataset, hid_t properties) {
  // A chunk is unpacked whole, however few of its entries the dataset has.
  constexpr std::uint64_t kLargestIdleChunk = std::uint64_t{256} << 20;
  if (checked(H5Pget_layout(properties)) != H5D_CHUNKED) return {};
  const Handle space(H5Dget_space(dataset));
  const Extents extents = extentsOf(space);
  Extents shape(H5S_MAX_RANK);
  shape.resize(checked(H5Pget_chunk(properties, H5S_MAX_RANK, shape.data())));
  if (shape.empty() || shape.size() != extents.size() || std::ranges::count(shape, 0) != 0) {
    failFile("has a damaged chunk layout");
  }
  const Handle type(H5Dget_type(dataset));
  const std::uint64_t bytes = bytesOfBox(shape, type);
  if (bytes > kLargestIdleChunk && entriesOf(space) != 0 && bytes / 2 > bytesOfBox(extents, type)) {
    throw Error(ErrorKind::limit, "has chunks of " + std::to_string(bytes) + " bytes for " +
                                      std::to_string(entriesOf(space)) +
                                      " entries, which is over the limit of 256 MiB");
  }
  return shape;
}

std::uint64_t chunksInGrid(const Extents& extents, const Extents& shape) {
  std::uint64_t chunks = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    chunks = saturatedProduct(chunks, extents[axis] == 0 ? 0 : (extents[axis] - 1) / shape[axis] + 1);
  }
  return chunks;
}

std::uint64_t countWrittenChunks(hid_t dataset) {
  hsize_t count = 0;
  checked(H5Dget_num_chunks(dataset, Handle(H5Dget_space(dataset)), &count));
  return count;
}

void forEachInGrid(const Extents& extents, const Extents& shape, const std::function<void(const Extents&)>& visit) {
  Extents offset(extents.size());
  for (std::uint64_t left = chunksInGrid(extents, shape); left != 0; --left) {
    visit(offset);
    for (std::size_t axis = offset.size(); axis-- != 0;) {
      offset[axis] += shape[axis];
      if (offset[axis] < extents[axis]) break;
      offset[axis] = 0;
    }
  }
}

std::vector<Extents> listWrittenChunks(hid_t dataset, const Extents& extents, const Extents& shape) {
  constexpr std::uint64_t kMostPlacesToTry = std::uint64_t{1} << 20;
  const std::uint64_t count = countWrittenChunks(dataset);
  std::vector<Extents> offsets;
  if (count == 0) return offsets;
  // HDF5 fails alike for a chunk that is missing and for damage. The count, which it has checked, tells them apart.
  const auto takeIfWritten = [&](const Extents& offset) {
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset, offset.data(), &size) < 0 || size == 0) return;
    // Without filters it gives a size for any chunk.
    const auto bytes = makeBuffer<std::uint8_t>(size);
    std::uint32_t skippedFilters = 0;
    if (readChunk(dataset, offset, skippedFilters, bytes.get()) >= 0) offsets.push_back(offset);
  };
  // HDF5's own list takes quadratic time, and in some versions is wrong where the unlimited axis is not the first.
  if (chunksInGrid(extents, shape) <= std::max(kMostPlacesToTry, saturatedProduct(count, count / 64))) {
    forEachInGrid(extents, shape, takeIfWritten);
  } else {
    const Handle space(H5Dget_space(dataset));
    Extents offset(extents.size());
    for (std::uint64_t index = 0; index < count; ++index) {
      checked(H5Dget_chunk_info(dataset, space, index, offset.data(), nullptr, nullptr, nullptr));
      takeIfWritten(offset);
    }
    std::ranges::sort(offsets);
    offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  }
  if (offsets.size() != count) failFile("the list of its chunks is damaged, or this HDF5 cannot give it");
  return offsets;
}

std::uint64_t storedChunkBytes(hid_t dataset, const Extents& offset) {
  hsize_t size = 0;
  checked(H5Dget_chunk_storage_size(dataset, offset.data(), &size));
  if (size == 0) failFile("the file is damaged where it lists the chunks");
  return size;
}

std::uint32_t readStoredChunk(hid_t dataset, const Extents& offset, void* bytes) {
  std::uint32_t skippedFilters = 0;
  checked(readChunk(dataset, offset, skippedFilters, bytes));
  return skippedFilters;
}

void copyStoredChunk(hid_t from, hid_t to, const Extents& offset) {
  const std::uint64_t size = storedChunkBytes(from, offset);
  const auto bytes = makeBuffer<std::uint8_t>(size);
  const std::uint32_t skippedFilters = readStoredChunk(from, offset, bytes.get());
  checked(H5Dwrite_chunk(to, H5P_DEFAULT, skippedFilters, offset.data(), size, bytes.get()), kCannotWrite);
}

std::uint64_t storedBytesOf(hid_t dataset) {
  const hsize_t bytes = H5Dget_storage_size(dataset);
  if (bytes == 0 && H5Eget_num(H5E_DEFAULT) > 0) failHdf5("cannot read");
  return bytes;
}

}  // namespace tpczip::detail
