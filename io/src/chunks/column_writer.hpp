#pragma once

#include <compare>
#include <functional>
#include <map>
#include <span>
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

/// That of a file's columns.
inline Packing packingAtLevel(int deflateLevel) { return deflateLevel != 0 ? Packing::deflated : Packing::checksummed; }

/// A chunk's values in memory, and all else that decides its stored bytes.
struct PlainChunk {
  const std::uint8_t* values;
  std::size_t usedBytes;
  std::size_t wholeBytes;
  std::size_t entryBytes;
  Packing packing;
  int deflateLevel;

  std::strong_ordering operator<=>(const PlainChunk&) const = default;
};

/// Chunks that are packed ahead of `writeColumns`, without HDF5. They are known by the address of their values.
class PackedChunks {
 public:
  /// Notes a plain column.
  template <class T>
  void add(const T* values, std::uint64_t count, Packing packing, int deflateLevel) {
    addColumn({reinterpret_cast<const std::uint8_t*>(values), count * sizeof(T), 0, sizeof(T), packing, deflateLevel});
  }
  /// Packs those that were noted since the last call, which must agree in their packing and level.
  void pack(unsigned threads);
  /// Empty for a chunk that it lacks.
  [[nodiscard]] std::span<const std::uint8_t> find(const PlainChunk& chunk) const;

 private:
  void addColumn(const PlainChunk& whole);

  std::vector<PlainChunk> noted_;
  std::map<PlainChunk, std::vector<std::uint8_t>> packed_;
};

/// Creates and fills the datasets, and packs their chunks on all threads. The file's bytes do not depend on how many
/// there are. `progress` is called between chunks, and may throw. It takes the chunks that `ahead` has from there.
void writeColumns(const std::vector<ColumnWrite>& writes, Packing packing, IoContext& context,
                  const std::function<void()>& progress, const PackedChunks* ahead = nullptr);

}  // namespace tpczip::detail
