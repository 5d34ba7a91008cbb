#include "chunks/stored_column.hpp"

#include <algorithm>
#include "hdf5/attributes.hpp"

namespace tpczip::detail {
namespace {

/// Nothing unless the filters are some of shuffle, deflate and Fletcher-32, in this order.
std::optional<Pipeline> pipelineOf(const std::vector<Filter>& filters, std::size_t entrySize) {
  Pipeline pipeline;
  for (std::size_t index = 0; index < filters.size(); ++index) {
    const Filter& filter = filters[index];
    const std::uint32_t bit = 1U << (index % 32);
    if (filter.id == H5Z_FILTER_SHUFFLE && index == 0 &&
        filter.parameters == std::vector{static_cast<unsigned>(entrySize)}) {
      pipeline.shuffle = bit;
    } else if (filter.id == H5Z_FILTER_DEFLATE && pipeline.deflate == 0 && pipeline.fletcher32 == 0) {
      pipeline.deflate = bit;
    } else if (filter.id == H5Z_FILTER_FLETCHER32 && pipeline.fletcher32 == 0) {
      pipeline.fletcher32 = bit;
    } else {
      return std::nullopt;
    }
  }
  return filters.empty() ? std::nullopt : std::optional(pipeline);
}

void describeChunks(StoredColumn& column) {
  const Handle properties(H5Dget_create_plist(column.dataset));
  const Extents chunk = chunkShapeOf(column.dataset, properties);
  if (chunk.empty()) return;
  const Handle type(H5Dget_type(column.dataset));
  column.chunkSteps = chunk[column.axis];
  column.chunkBytes = bytesOfBox(chunk, type);
  Extents run = column.extents;
  run[column.axis] = column.chunkSteps;
  unsigned edgeOptions = 0;
  checked(H5Pget_chunk_opts(properties, &edgeOptions));
  if (chunk == run && edgeOptions == 0 && column.numbers.asInFile && !column.backing.hasUnwritten()) {
    column.pipeline = pipelineOf(filtersOf(properties), H5Tget_size(type));
  }
}

/// MATLAB stores an empty array as its dimensions.
bool isEmptyInMatlab(hid_t dataset) {
  constexpr const char* kMark = "MATLAB_empty";
  return checked(H5Aexists(dataset, kMark)) != 0 && Attributes(dataset).whole<std::uint64_t>(kMark) != 0;
}

}  // namespace

StoredColumn::StoredColumn(Handle object, std::string columnName)
    : name(std::move(columnName)),
      dataset(object.isDataset() ? std::move(object) : throw Error(ErrorKind::badData, "is not a dataset")),
      numbers(Handle(H5Dget_type(dataset))),
      backing(dataset) {
  const Handle space(H5Dget_space(dataset));
  extents = extentsOf(space);
  entries = entriesOf(space);
  if (entries <= H5S_MAX_RANK && isEmptyInMatlab(dataset)) {
    extents = {0};
    entries = 0;
  }
  if (entries == 0) return;
  while (axis + 1 < extents.size() && extents[axis] == 1) ++axis;
  if (!extents.empty()) stride = entries / extents[axis];
  if (const std::optional<Filter>& filter = backing.missingFilter()) filter->failNotInstalled();
  describeChunks(*this);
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
