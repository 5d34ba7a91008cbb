#include "hdf5/value_bytes.hpp"

#include <cstring>

#include "hdf5/attributes.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

void giveWord(std::uint64_t word, const ByteSink& sink) { sink({reinterpret_cast<const char*>(&word), sizeof word}); }

void giveText(std::string_view text, const ByteSink& sink) {
  giveWord(text.size(), sink);
  sink(text);
}

ByteSink appendingTo(std::string& bytes) {
  return [&bytes](std::string_view more) { bytes += more; };
}

}  // namespace

ValueBytes::ValueBytes(hid_t type, std::size_t offset)
    : class_(checked(H5Tget_class(type))),
      size_(H5Tget_size(type)),
      offset_(offset),
      isVariable_(hasVariableLength(type)) {
  if (!isVariable_) return;
  for (const TypePart& part : partsOf(type)) parts_.emplace_back(part.type, part.offset);
}

void ValueBytes::give(const char* values, std::uint64_t count, const ByteSink& sink) const {
  if (!isVariable_) return sink({values, count * size_});
  for (std::uint64_t index = 0; index < count; ++index) giveVariable(values + index * size_, sink);
}

bool ValueBytes::areEqual(const char* left, const char* right, std::uint64_t count) const {
  if (!isVariable_) return std::string_view(left, count * size_) == std::string_view(right, count * size_);
  std::string leftBytes;
  std::string rightBytes;
  give(left, count, appendingTo(leftBytes));
  give(right, count, appendingTo(rightBytes));
  return leftBytes == rightBytes;
}

void ValueBytes::giveVariable(const char* value, const ByteSink& sink) const {
  if (class_ == H5T_STRING) {
    const char* text = nullptr;
    std::memcpy(static_cast<void*>(&text), value, sizeof text);
    giveText(text != nullptr ? text : "", sink);
  } else if (class_ == H5T_VLEN) {
    hvl_t list = {};
    std::memcpy(&list, value, sizeof list);
    giveWord(list.len, sink);
    parts_[0].give(static_cast<const char*>(list.p), list.len, sink);
  } else {
    for (const ValueBytes& part : parts_)
      part.give(value + part.offset_, class_ == H5T_ARRAY ? size_ / part.size_ : 1, sink);
  }
}

std::string bytesOfAttribute(hid_t attribute) {
  AttributeValues read(attribute);
  std::string bytes;
  const ByteSink sink = appendingTo(bytes);
  for (const hsize_t extent : extentsOf(read.space)) giveWord(extent, sink);
  const std::uint64_t entries = entriesOf(read.space);
  if (checked(H5Tget_class(read.type)) != H5T_STRING || hasVariableLength(read.type)) {
    ValueBytes(read.type).give(read.values.data(), entries, sink);
    return bytes;
  }
  const std::size_t size = H5Tget_size(read.type);
  for (std::uint64_t index = 0; index < entries; ++index) {
    const std::string_view text(read.values.data() + index * size, size);
    giveText(text.substr(0, text.find_last_not_of('\0') + 1), sink);
  }
  return bytes;
}

}  // namespace tpczip::detail
