#pragma once

#include <functional>
#include <string>
#include <vector>
#include "chunks/stored_column.hpp"

namespace tpczip::detail {

struct ColumnWrite {
  template <class T>
  ColumnWrite(hid_t group, std::string_view columnName, const T* from, std::uint64_t count)
      : parent(group), name(columnName), type(NumberType::of<T>().hdf5Type()), values(from), extents{count} {}

  /// Values of any type and shape. `creation` has the dataset's further properties.
  ColumnWrite(hid_t group, std::string_view columnName, hid_t anyType, hid_t creation, const void* from, Extents shape)
      : parent(group), name(columnName), type(anyType), properties(creation), values(from), extents(std::move(shape)) {}

  /// The copy of a column that `writeColumns` wrote with the same packing. Its chunks are not unpacked.
  ColumnWrite(hid_t group, const StoredColumn& written)
      : parent(group),
        name(written.name),
        type(written.numbers.type.hdf5Type()),
        extents(written.extents),
        original(&written) {}

  hid_t parent;
  std::string name;
  hid_t type;
  hid_t properties = H5P_DEFAULT;
  const void* values = nullptr;
  Extents extents;
  const StoredColumn* original = nullptr;
};

enum class Packing : std::uint8_t {
  contiguous,   ///< For bytes that have a checksum of their own.
  checksummed,  ///< Chunks with Fletcher-32.
  deflated,     ///< Chunks with shuffle and deflate, which has a checksum of its own.
};

/// Creates and fills the datasets, and packs their chunks on all threads. The file's bytes do not depend on how many
/// there are. `progress` is called between batches, and may throw.
void writeColumns(const std::vector<ColumnWrite>& writes, Packing packing, IoContext& context,
                  const std::function<void()>& progress);

}  // namespace tpczip::detail
