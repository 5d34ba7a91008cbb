#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hdf5/numbers.hpp"

namespace tpczip::detail {

struct ColumnWrite {
  template <class T>
  ColumnWrite(hid_t group, std::string_view columnName, const T* from, std::uint64_t count)
      : parent(group), name(columnName), type(NumberType::of<T>()), values(from), extents{count} {}

  hid_t parent;
  std::string name;
  NumberType type;  ///< Of 1, 2 or 4 bytes.
  const void* values;
  std::vector<hsize_t> extents;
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
