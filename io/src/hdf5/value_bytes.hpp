#pragma once

#include <functional>

#include "hdf5/handle.hpp"

// Values as bytes that are equal exactly if the values are. docs/specs/compressed-file.md defines them.
namespace tpczip::detail {

using ByteSink = std::function<void(std::string_view)>;

/// Gives the bytes of values of one type, with those of strings and sequences in the place of their pointers.
class ValueBytes {
 public:
  explicit ValueBytes(hid_t type, std::size_t offset = 0);

  void give(const char* values, std::uint64_t count, const ByteSink& sink) const;
  [[nodiscard]] bool areEqual(const char* left, const char* right, std::uint64_t count) const;

 private:
  void giveVariable(const char* value, const ByteSink& sink) const;

  H5T_class_t class_;
  std::size_t size_;
  std::size_t offset_;
  bool isVariable_;
  std::vector<ValueBytes> parts_;
};

/// Its extents and its values. Strings give the same bytes whether their length is fixed or not.
std::string bytesOfAttribute(hid_t attribute);

}  // namespace tpczip::detail
