#pragma once

#include <functional>
#include "hdf5/handle.hpp"

// What HDF5 says of a dataset's chunks and filters. `properties` is the dataset's creation property list.
namespace tpczip::detail {

struct Filter {
  H5Z_filter_t id;
  std::string name;
  std::vector<unsigned> parameters;

  /// Shuffle, deflate or Fletcher-32, which every HDF5 has.
  [[nodiscard]] bool isStock() const {
    return id == H5Z_FILTER_SHUFFLE || id == H5Z_FILTER_DEFLATE || id == H5Z_FILTER_FLETCHER32;
  }
  [[nodiscard]] bool isInstalled() const { return H5Zfilter_avail(id) > 0; }
  [[noreturn]] void failNotInstalled() const;
};

std::vector<Filter> filtersOf(hid_t properties);
/// Empty if it has no chunks. Throws if they do not fit the dataset's rank, or are absurdly large for it.
Extents chunkShapeOf(hid_t dataset, hid_t properties);
/// The bytes of a box of entries.
std::uint64_t bytesOfBox(const Extents& shape, hid_t type);

/// The chunks that cover the extents.
std::uint64_t chunksInGrid(const Extents& extents, const Extents& shape);
/// Calls visit(offset) for each of them, in row-major order.
void forEachInGrid(const Extents& extents, const Extents& shape, const std::function<void(const Extents&)>& visit);
std::uint64_t countWrittenChunks(hid_t dataset);
/// The offsets of the written chunks, in row-major order.
std::vector<Extents> listWrittenChunks(hid_t dataset, const Extents& extents, const Extents& shape);

/// Throws if the chunk was never written.
std::uint64_t storedChunkBytes(hid_t dataset, const Extents& offset);
/// Reads a chunk as it is stored. Gives the mask of the filters that it skipped.
std::uint32_t readStoredChunk(hid_t dataset, const Extents& offset, void* bytes);
void copyStoredChunk(hid_t from, hid_t to, const Extents& offset);

/// The bytes that a dataset takes in its own file.
std::uint64_t storedBytesOf(hid_t dataset);

}  // namespace tpczip::detail
