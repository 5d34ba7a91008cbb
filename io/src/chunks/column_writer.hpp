#pragma once

#include <functional>
#include <string>
#include <vector>
#include "chunks/stored_column.hpp"

namespace tpczip::detail {

struct ColumnWrite {
  template <class T>
  ColumnWrite(hid_t group, std::string_view columnName, const T* from, std::uint64_t count)
      : parent(group), name(columnName), type(NumberType::of<T>()), values(from), extents{count} {}

  /// The copy of a column that `writeColumns` wrote with the same packing. Its chunks are not unpacked.
  ColumnWrite(hid_t group, const StoredColumn& written)
      : parent(group), name(written.name), type(written.numbers.type), extents(written.extents), original(&written) {}

  hid_t parent;
  std::string name;
  NumberType type;  ///< Of 1, 2 or 4 bytes.
  const void* values = nullptr;
  Extents extents;
  const StoredColumn* original = nullptr;
};

enum class Packing : std::uint8_t {
  contiguous,
  checksummed,  ///< Chunks with Fletcher-32.
  deflated,     ///< Chunks with shuffle and deflate, which has a checksum of its own.
};

/// Creates and fills the datasets, and packs their chunks on all threads. The file's bytes do not depend on how many
/// there are. `progress` is called between batches, and may throw.
void writeColumns(const std::vector<ColumnWrite>& writes, Packing packing, IoContext& context,
                  const std::function<void()>& progress);

}  // namespace tpczip::detail
