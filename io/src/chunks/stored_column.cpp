#include "chunks/stored_column.hpp"

#include <algorithm>
#include <array>

#include "hdf5/linked_files.hpp"
#include "hdf5/objects.hpp"

namespace tpczip::detail {
namespace {

// A chunk is unpacked whole, however few of its entries the dataset has.
constexpr std::uint64_t kLargestIdleChunk = std::uint64_t{256} << 20;

/// Nothing unless the filters are some of shuffle, deflate and Fletcher-32, in this order. Throws for an unknown one.
std::optional<Pipeline> pipelineOf(hid_t properties, std::size_t entrySize) {
  Pipeline pipeline;
  const int filters = checked(H5Pget_nfilters(properties));
  bool isStock = filters != 0;
  for (int index = 0; index < filters; ++index) {
    std::array<char, 64> name = {};
    std::size_t nParameters = 1;
    unsigned parameter = 0;
    const H5Z_filter_t filter = checked(
        H5Pget_filter2(properties, index, nullptr, &nParameters, &parameter, name.size() - 1, name.data(), nullptr));
    const std::uint32_t bit = 1U << (index % 32);
    if (filter == H5Z_FILTER_SHUFFLE && index == 0 && parameter == entrySize) {
      pipeline.shuffle = bit;
    } else if (filter == H5Z_FILTER_DEFLATE && pipeline.deflate == 0 && pipeline.fletcher32 == 0) {
      pipeline.deflate = bit;
    } else if (filter == H5Z_FILTER_FLETCHER32 && pipeline.fletcher32 == 0) {
      pipeline.fletcher32 = bit;
    } else if (H5Zfilter_avail(filter) > 0) {
      isStock = false;
    } else {
      failFile("needs the HDF5 filter " + std::to_string(filter) + " (" + printable(name.data()) +
               "), which is not installed: set HDF5_PLUGIN_PATH, or store it with deflate");
    }
  }
  return isStock ? std::optional(pipeline) : std::nullopt;
}

void describeChunks(StoredColumn& column, hid_t properties) {
  std::vector<hsize_t> chunk(H5S_MAX_RANK);
  chunk.resize(checked(H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data())));
  if (chunk.empty() || chunk.size() != column.extents.size() || std::ranges::count(chunk, 0) != 0) {
    failFile("has a damaged chunk layout");
  }
  const std::size_t entrySize = H5Tget_size(Handle(H5Dget_type(column.dataset)));
  column.chunkSteps = chunk[column.axis];
  column.chunkBytes = entrySize;
  bool isRun = true;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    column.chunkBytes = saturatedProduct(column.chunkBytes, chunk[axis]);
    isRun = isRun && (axis == column.axis || chunk[axis] == column.extents[axis]);
  }
  if (column.chunkBytes > kLargestIdleChunk && column.chunkBytes / 2 > saturatedProduct(column.entries, entrySize)) {
    throw Error(ErrorKind::limit, "has chunks of " + std::to_string(column.chunkBytes) + " bytes for " +
                                      std::to_string(column.entries) + " entries, which is over the limit of 256 MiB");
  }
  const std::optional<Pipeline> pipeline = pipelineOf(properties, entrySize);
  unsigned edgeOptions = 0;
  checked(H5Pget_chunk_opts(properties, &edgeOptions));
  if (isRun && edgeOptions == 0 && column.numbers.asInFile) column.pipeline = pipeline;
}

}  // namespace

StoredColumn::StoredColumn(Handle object, std::string columnName)
    : name(std::move(columnName)),
      dataset(object.isDataset() ? std::move(object) : throw Error(ErrorKind::badData, "is not a dataset")),
      numbers(Handle(H5Dget_type(dataset))),
      extents(H5S_MAX_RANK) {
  const Handle space(H5Dget_space(dataset));
  extents.resize(checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr)));
  entries = entriesOf(space);
  if (entries == 0) return;
  while (axis + 1 < extents.size() && extents[axis] == 1) ++axis;
  if (!extents.empty()) stride = entries / extents[axis];
  const Handle properties(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = checked(H5Pget_layout(properties));
  if (layout == H5D_CHUNKED) describeChunks(*this, properties);
  isVirtual = layout == H5D_VIRTUAL;
  if (isVirtual) virtualSourceFiles(dataset, properties);
  // HDF5 would read past the end of such a dataset's bytes.
  if (layout == H5D_COMPACT && storedBytes() < saturatedProduct(entries, H5Tget_size(Handle(H5Dget_type(dataset))))) {
    failFile("is damaged: it has fewer bytes than entries");
  }
}

std::vector<hsize_t> StoredColumn::squeezedExtents() const {
  std::vector<hsize_t> squeezed = extents;
  std::erase(squeezed, 1);
  return squeezed;
}

std::string StoredColumn::shapeText() const {
  std::string text;
  for (const hsize_t extent : extents) text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text.empty() ? std::to_string(entries) : text;
}

void StoredColumn::checkIsVector() const {
  if (entries == 0 || squeezedExtents().size() <= 1) return;
  failFile("has the shape " + shapeText() + ", expected N, N x 1 or 1 x N");
}

}  // namespace tpczip::detail
