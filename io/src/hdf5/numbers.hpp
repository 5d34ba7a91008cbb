#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "hdf5/handle.hpp"

namespace tpczip::detail {

/// How a number lies in memory: an integer of 1, 2, 4 or 8 bytes, or an IEEE float of 4 or 8.
struct NumberType {
  enum class Kind : std::uint8_t { unsignedInteger, signedInteger, floatingPoint };

  Kind kind = Kind::unsignedInteger;
  std::size_t size = 1;
  bool bigEndian = false;

  bool operator==(const NumberType&) const = default;

  template <class T>
  static constexpr NumberType of() {
    if constexpr (std::is_floating_point_v<T>) return {Kind::floatingPoint, sizeof(T)};
    return {std::is_signed_v<T> ? Kind::signedInteger : Kind::unsignedInteger, sizeof(T)};
  }

  /// HDF5's own, little-endian type. It is not to be closed.
  [[nodiscard]] hid_t hdf5Type() const;
};

/// How to get at the numbers of a dataset or an attribute.
struct StoredNumbers {
  /// Takes integers, floats, booleans, enumerations and bit fields, and throws for all else.
  explicit StoredNumbers(hid_t fileType);

  Handle memoryType;      ///< What to ask HDF5 for,
  NumberType type;        ///< and what it then gives.
  bool asInFile = false;  ///< False for a rare type, such as a 16-bit float, that HDF5 has to convert.
};

/// Converts `count` numbers to u8, u16, u32 or f32, and may overwrite `from` on the way. Throws for the first that has
/// a fraction or does not fit, and calls it entry `firstEntry` + its index.
void convertNumbers(NumberType fromType, void* from, NumberType toType, void* to, std::size_t count,
                    std::uint64_t firstEntry);

/// The value of one number. A long double holds every u64 exactly.
long double valueOf(NumberType type, void* number);

/// Throws unless `value` is a whole number from `lowest` to `highest`.
void checkWholeNumber(long double value, long double lowest, long double highest);
/// Throws if `value` is finite, but would not be as a 32-bit float.
void checkFitsFloat(long double value);

}  // namespace tpczip::detail
