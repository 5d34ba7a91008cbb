#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/backing.hpp"
#include "hdf5/numbers.hpp"

namespace tpczip::detail {

/// A filter pipeline that tpczip undoes by itself. Each field is that filter's bit in a chunk's mask of skipped
/// filters, or 0 if the pipeline lacks it.
struct Pipeline {
  std::uint32_t shuffle = 0;
  std::uint32_t deflate = 0;
  std::uint32_t fletcher32 = 0;
};

/// An open dataset of numbers, with what its metadata says. Its entries are numbered as they lie in memory.
struct StoredColumn {
  /// Throws if it does not hold numbers, or cannot be read for its filters, its chunk size or a missing source.
  StoredColumn(Handle object, std::string columnName);

  /// Its extents without those of 1. A plain column has one at most.
  [[nodiscard]] std::vector<hsize_t> squeezedExtents() const;
  /// Such as "152 x 36".
  [[nodiscard]] std::string shapeText() const;
  /// Throws unless it is a plain column.
  void checkIsVector() const;
  [[nodiscard]] std::uint64_t storedBytes() const { return storedBytesOf(dataset); }

  std::string name;
  Handle dataset;
  StoredNumbers numbers;
  Backing backing;
  std::vector<hsize_t> extents;
  std::uint64_t entries = 0;
  std::size_t axis = 0;          ///< The first that is longer than 1: it is read in pieces along this one.
  std::uint64_t stride = 1;      ///< Entries for each step along `axis`.
  std::uint64_t chunkSteps = 0;  ///< A chunk's extent along `axis`; 0 if it has no chunks.
  std::uint64_t chunkBytes = 0;

  std::optional<Pipeline> pipeline;  ///< Set if each chunk is a run of entries that can be read raw.
};

}  // namespace tpczip::detail
