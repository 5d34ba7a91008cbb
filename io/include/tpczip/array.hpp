#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace tpczip {

/// Values of any type and shape in host memory, such as an attribute or a column of the user's own.
struct Array {
  /// The letters of the first six are NumPy's.
  enum class Kind : char {
    boolean = 'b',
    signedInteger = 'i',
    unsignedInteger = 'u',
    real = 'f',
    paddedText = 'S',
    opaque = 'V',
    text = 'T',    ///< A zero ends each entry.
    list = 'L',    ///< Each entry is the length of a list, in 64 bits. The one part has all their elements in a row.
    record = 'R',  ///< It has no bytes. Each field is a part, whose shape starts with this one's.
  };

  std::string name;
  Kind kind = Kind::opaque;
  std::size_t entryBytes = 0;
  std::vector<std::uint64_t> shape{};  ///< Empty for a single value.
  std::string bytes{};                 ///< With the last axis running fastest.
  std::vector<Array> parts{};

  template <class T>
  static Array of(std::string name, const T* values, std::size_t count) {
    static_assert(std::is_unsigned_v<T> || std::is_floating_point_v<T>);
    std::string bytes(reinterpret_cast<const char*>(values), count * sizeof(T));
    return {std::move(name),
            std::is_unsigned_v<T> ? Kind::unsignedInteger : Kind::real,
            sizeof(T),
            {count},
            std::move(bytes)};
  }
};

}  // namespace tpczip
