#pragma once

#include <vector>

#include "chunks/stored_column.hpp"

namespace tpczip::detail {

/// Where all entries of a column go, as u8, u16, u32 or f32.
struct ColumnRead {
  template <class T>
  ColumnRead(const StoredColumn& from, T* to) : column(&from), type(NumberType::of<T>()), target(to) {}

  [[nodiscard]] std::uint8_t* targetAt(std::uint64_t entry) const {
    return static_cast<std::uint8_t*>(target) + entry * type.size;
  }
  [[nodiscard]] bool needsConversion() const { return column->numbers.type != type; }

  const StoredColumn* column;
  NumberType type;
  void* target;
};

/// What a chunk that was never written stands for. The fill value is taken only if the context allows it.
enum class Unwritten : std::uint8_t { fillValue, damage };

/// Reads the columns, and inflates their chunks on all threads. Errors name the column. With `later`, it may leave the
/// inflating to that, which needs neither the columns nor the context.
void readColumns(const std::vector<ColumnRead>& reads, IoContext& context, Unwritten unwritten = Unwritten::fillValue,
                 Unpacking* later = nullptr);

/// The most memory that `readColumns` takes for a column.
std::uint64_t scratchBytesToRead(const StoredColumn& column, unsigned threads);

}  // namespace tpczip::detail
