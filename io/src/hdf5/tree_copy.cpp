#include "hdf5/tree_copy.hpp"

#include <algorithm>

#include "hdf5/attributes.hpp"
#include "hdf5/losses.hpp"
#include "hdf5/pieces.hpp"
#include "hdf5/raw_values.hpp"
#include "hdf5/tree_walk.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

/// Those that every HDF5 has, so that the copy needs no plug-in.
void setStockFilters(const Pieces& from, hid_t properties) {
  const std::vector<Filter> filters = filtersOf(from.properties);
  const auto deflate = std::ranges::find(filters, H5Z_FILTER_DEFLATE, &Filter::id);
  const bool wasPacked = from.backing.isVirtual() || !std::ranges::all_of(filters, &Filter::isStock);
  // HDF5 takes neither shuffle nor Fletcher-32 for values of variable length.
  const bool isVariable = hasVariableLength(from.type);
  if (!isVariable && (wasPacked || std::ranges::count(filters, H5Z_FILTER_SHUFFLE, &Filter::id) != 0))
    checked(H5Pset_shuffle(properties));
  if (deflate != filters.end() && !deflate->parameters.empty()) {
    checked(H5Pset_deflate(properties, deflate->parameters[0]));
  } else if (wasPacked || isVariable) {
    checked(H5Pset_deflate(properties, 1));
  }
  if (!isVariable) checked(H5Pset_fletcher32(properties));
}

/// Nothing of the original's metadata is reused: it may lack checksums, or be too new for the output.
Handle createCopy(const Pieces& from, hid_t type, hid_t parent, const std::string& path) {
  constexpr std::size_t kMostCompactBytes = 60000;
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  copyFillValue(from, type, properties);
  if (from.extents.empty()) {
    if (H5Tget_size(type) <= kMostCompactBytes) checked(H5Pset_layout(properties, H5D_COMPACT));
    return createDataset(parent, path, type, Handle(H5Screate(entriesOf(from.space) == 0 ? H5S_NULL : H5S_SCALAR)),
                         properties);
  }
  const auto rank = static_cast<int>(from.extents.size());
  Extents largest = from.extents;
  if (from.hasChunks) checked(H5Sget_simple_extent_dims(from.space, nullptr, largest.data()));
  if (from.hasChunks || entriesOf(from.space) != 0) {
    checked(H5Pset_chunk(properties, rank, from.shape.data()));
    if (!from.isSealed()) setStockFilters(from, properties);
    for (const Filter& filter : from.isSealed() ? filtersOf(from.properties) : std::vector<Filter>()) {
      checked(
          H5Pset_filter(properties, filter.id, H5Z_FLAG_OPTIONAL, filter.parameters.size(), filter.parameters.data()));
    }
    // An index of fixed size has a place for every chunk, written or not.
    if (from.backing.hasUnwritten() && !from.backing.isVirtual() && chunksInGrid(from.extents, from.shape) > 1024) {
      std::ranges::fill(largest, H5S_UNLIMITED);
    }
  }
  return createDataset(parent, path, type, Handle(H5Screate_simple(rank, from.extents.data(), largest.data())),
                       properties);
}

Handle copyDataset(hid_t dataset, hid_t parent, const std::string& path, const std::function<void()>& progress) {
  const Pieces from(dataset);
  const Handle type = portableType(from.type);
  Handle copy = createCopy(from, type, parent, path);
  if (from.isSealed()) {
    from.forEach(false, [&](const Extents& offset, const Extents& /*count*/) {
      copyStoredChunk(dataset, copy, offset);
      progress();
    });
    return copy;
  }
  // Written out, since most readers could not get them from the chunks of a sparse copy.
  constexpr std::uint64_t kMostFilledEntries = std::uint64_t{1} << 21;
  const bool fills = from.needsFillOfVariableLength() && entriesOf(from.space) <= kMostFilledEntries;
  from.read(fills, [&](const Extents& offset, const Extents& count, const char* values) {
    const BoxSelection box(copy, offset, count);
    checked(H5Dwrite(copy, type, box.inMemory, box.inFile, H5P_DEFAULT, values), kCannotWrite);
    progress();
  });
  return copy;
}

Handle copyNamedType(hid_t type, hid_t parent, const std::string& path) {
  Handle copy = portableType(type);
  const Handle properties(H5Pcreate(H5P_DATATYPE_CREATE));
  checked(H5Pset_obj_track_times(properties, false));
  checked(H5Tcommit2(parent, path.c_str(), copy, utf8LinkProperties(), properties, H5P_DEFAULT), kCannotWrite);
  return copy;
}

/// Unlike the identity, it stays the same when a linked file is opened again.
std::string addressOf(hid_t object) { return fileNameOf(object) + identityOf(object).substr(sizeof(unsigned long)); }

}  // namespace

void copyFillValue(const Pieces& from, hid_t type, hid_t properties) {
  if (!from.hasOwnFillValue() || hasReferences(type)) return;
  const Handle scalar(H5Screate(H5S_SCALAR));
  RawValues value(from.type, scalar);
  checked(H5Pget_fill_value(from.properties, from.type, value.data()));
  checked(H5Pset_fill_value(properties, type, value.data()));
}

void copyAttributes(hid_t from, hid_t copy, const std::string& path, IoContext& source, const std::string& place) {
  for (const std::string& attribute : Names::ofAttributes(from).others()) {
    if (within(attribute, [&] { return copyAttribute(from, attribute, copy, attribute); })) continue;
    noteLostReferences(path + ": the attribute " += attribute, place, source);
  }
  noteLostComment(from, path, place, source);
}

void copyTree(const Handle& object, hid_t parent, const std::string& name, IoContext& source, const std::string& place,
              SharedObjects& shared, const std::function<void()>& progress) {
  const Handle links = utf8LinkProperties();
  const std::string parentPath =
      textFrom([&](char* text, std::size_t size) { return H5Iget_name(parent, text, size); });
  const auto isNew = [&](const std::string& path, const Handle& from) {
    // The top may be shared through a soft link, or through its frame.
    if (path != name && countHardLinks(from) < 2) return true;
    const auto [first, isFirst] = shared.try_emplace(addressOf(from), parentPath + '/' += path);
    if (!isFirst)
      checked(H5Lcreate_hard(parent, first->second.c_str(), parent, path.c_str(), links, H5P_DEFAULT), kCannotWrite);
    return isFirst;
  };
  const auto copyObject = [&](const std::string& path, const Handle& from) {
    Handle copy = from.isGroup() ? createGroup(parent, path) : Handle();
    if (!from.isGroup())
      copy = from.isDataset() ? copyDataset(from, parent, path, progress) : copyNamedType(from, parent, path);
    if (from.isDataset() && hasReferences(Handle(H5Dget_type(from)))) noteLostReferences(path, place, source);
    copyAttributes(from, copy, path, source, place);
    copy.close();
    progress();
  };
  const auto copyLink = [&](const std::string& path, const Link& link) {
    checked(link.file.empty()
                ? H5Lcreate_soft(link.object.c_str(), parent, path.c_str(), links, H5P_DEFAULT)
                : H5Lcreate_external(link.file.c_str(), link.object.c_str(), parent, path.c_str(), links, H5P_DEFAULT),
            kCannotWrite);
  };
  const auto copyAlias = [&](const std::string& path, const std::string& first) {
    checked(H5Lcreate_hard(parent, first.c_str(), parent, path.c_str(), links, H5P_DEFAULT), kCannotWrite);
  };
  walkTree(object, name, {copyObject, copyLink, copyAlias, isNew});
}

}  // namespace tpczip::detail
