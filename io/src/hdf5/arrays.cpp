#include "hdf5/arrays.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "hdf5/attributes.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

using ArrayKind = Array::Kind;

std::uint64_t entriesIn(const Array& array) {
  return std::accumulate(array.shape.begin(), array.shape.end(), std::uint64_t{1}, std::multiplies{});
}

template <class T>
T entryAt(const char* values, std::uint64_t index) {
  T entry{};
  std::memcpy(static_cast<void*>(&entry), values + index * sizeof(T), sizeof(T));
  return entry;
}

template <class T>
void appendEntry(const T& entry, std::vector<char>& values) {
  const auto* const first = reinterpret_cast<const char*>(&entry);
  values.insert(values.end(), first, first + sizeof(T));
}

/// Booleans and floats of 16 bits are as h5py stores them.
Handle typeOfEntries(ArrayKind kind, std::size_t size) {
  if (kind == ArrayKind::opaque) return Handle(H5Tcreate(H5T_OPAQUE, size));
  if (kind == ArrayKind::boolean) {
    Handle type(H5Tenum_create(H5T_STD_I8LE));
    for (const bool value : {false, true}) checked(H5Tenum_insert(type, value ? "TRUE" : "FALSE", &value));
    return type;
  }
  if (kind == ArrayKind::text || kind == ArrayKind::paddedText) {
    Handle type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, kind == ArrayKind::text ? H5T_VARIABLE : size));
    checked(kind == ArrayKind::text ? H5Tset_cset(type, H5T_CSET_UTF8) : H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
  }
  if (kind != ArrayKind::real) {
    const auto sign =
        kind == ArrayKind::signedInteger ? NumberType::Kind::signedInteger : NumberType::Kind::unsignedInteger;
    return Handle(H5Tcopy(NumberType{sign, size}.hdf5Type()));
  }
  Handle type(H5Tcopy(size > 8 ? H5T_NATIVE_LDOUBLE : size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
  if (size != 2) return type;
  constexpr std::size_t kMantissaBits = 10;
  constexpr std::size_t kExponentBits = 5;
  checked(H5Tset_fields(type, kMantissaBits + kExponentBits, kMantissaBits, kExponentBits, 0, kMantissaBits));
  checked(H5Tset_size(type, size));
  checked(H5Tset_ebias(type, (1U << (kExponentBits - 1)) - 1));
  return type;
}

/// `array` has the bytes as they are stored.
void convertToPlainNumbers(hid_t type, Array& array) {
  for (const auto& [kind, size] : {std::pair(ArrayKind::boolean, sizeof(bool)),
                                   {ArrayKind::real, sizeof(float) / 2},
                                   {ArrayKind::real, sizeof(long double)}}) {
    array.kind = kind;
    if (array.entryBytes == size && checked(H5Tequal(type, typeOfEntries(kind, size))) != 0) return;
  }
  const StoredNumbers numbers(type);
  const std::uint64_t count = entriesIn(array);
  const std::size_t size = numbers.type.size;
  array.bytes.resize(count * std::max(size, array.entryBytes));
  checked(H5Tconvert(type, numbers.memoryType, count, array.bytes.data(), nullptr, H5P_DEFAULT));
  array.bytes.resize(count * size);
  for (std::uint64_t index = 0; numbers.type.bigEndian && index < count; ++index)
    std::reverse(&array.bytes[index * size], &array.bytes[index * size] + size);
  array.entryBytes = size;
  if (numbers.type.kind == NumberType::Kind::signedInteger) array.kind = ArrayKind::signedInteger;
  if (numbers.type.kind == NumberType::Kind::unsignedInteger) array.kind = ArrayKind::unsignedInteger;
}

void takeLists(hid_t elementType, const char* values, Array& array) {
  const std::size_t size = H5Tget_size(elementType);
  std::vector<std::uint64_t> lengths(entriesIn(array));
  std::string elements;
  for (std::uint64_t index = 0; index < lengths.size(); ++index) {
    const auto list = entryAt<hvl_t>(values, index);
    elements.append(static_cast<const char*>(list.p), list.len * size);
    lengths[index] = list.len;
  }
  array.kind = ArrayKind::list;
  array.bytes = Array::of("", lengths.data(), lengths.size()).bytes;
  array.parts.push_back(arrayOf("", elementType, {elements.size() / size}, elements.data()));
}

}  // namespace

Array arrayOf(std::string name, hid_t type, const Extents& extents, const char* values) {
  const H5T_class_t typeClass = checked(H5Tget_class(type));
  const std::vector<TypePart> parts = partsOf(type);
  if (typeClass == H5T_ARRAY) {
    Extents longer = arrayExtentsOf(type);
    longer.insert(longer.begin(), extents.begin(), extents.end());
    return arrayOf(std::move(name), parts[0].type, longer, values);
  }
  Array array{std::move(name), ArrayKind::opaque, H5Tget_size(type), {extents.begin(), extents.end()}};
  const std::uint64_t count = entriesIn(array);
  if (typeClass == H5T_VLEN) {
    takeLists(parts[0].type, values, array);
  } else if (!parts.empty()) {
    array.kind = ArrayKind::record;
    for (const TypePart& part : parts) {
      const std::size_t size = H5Tget_size(part.type);
      std::string field;
      for (std::uint64_t at = 0; at < count; ++at) field.append(values + at * array.entryBytes + part.offset, size);
      array.parts.push_back(arrayOf(part.name, part.type, extents, field.data()));
    }
  } else if (checked(H5Tis_variable_str(type)) != 0) {
    array.kind = ArrayKind::text;
    for (std::uint64_t index = 0; index < count; ++index) {
      const char* const text = entryAt<const char*>(values, index);
      array.bytes.append(text != nullptr ? text : "").push_back('\0');
    }
  } else {
    array.bytes.assign(values, count * array.entryBytes);
    if (typeClass == H5T_STRING) array.kind = ArrayKind::paddedText;
    if (typeClass == H5T_INTEGER || typeClass == H5T_FLOAT || typeClass == H5T_ENUM || typeClass == H5T_BITFIELD)
      convertToPlainNumbers(type, array);
  }
  return array;
}

void addAttributes(hid_t object, std::vector<Array>& attributes) {
  for (const std::string& name : Names::ofAttributes(object).others()) {
    within(name, [&] {
      AttributeValues read(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT)));
      const Extents extents = read.values.empty() ? Extents{0} : extentsOf(read.space);
      attributes.push_back(arrayOf(name, read.type, extents, read.values.data()));
    });
  }
}

PackedArray::PackedArray(const Array& array, std::size_t rank) {
  const std::uint64_t count = entriesIn(array);
  if (array.kind == ArrayKind::record) {
    packRecords(count, array);
  } else if (array.kind == ArrayKind::list) {
    PackedArray& elements = parts_.emplace_back(array.parts.at(0), 1);
    type = Handle(H5Tvlen_create(elements.type));
    char* next = elements.values.data();
    for (std::uint64_t index = 0; index < count; ++index) {
      const auto length = entryAt<std::uint64_t>(array.bytes.data(), index);
      appendEntry(hvl_t{length, std::exchange(next, next + length * H5Tget_size(elements.type))}, values);
    }
  } else if (array.kind == ArrayKind::text) {
    type = typeOfEntries(array.kind, 0);
    for (std::size_t at = 0; at < array.bytes.size(); at += std::strlen(&array.bytes[at]) + 1)
      appendEntry(&array.bytes[at], values);
  } else {
    type = typeOfEntries(array.kind, array.entryBytes);
    values.assign(array.bytes.begin(), array.bytes.end());
  }
  if (values.size() != count * H5Tget_size(type)) throw Error(ErrorKind::badArgument, "does not fill its shape");
  const Extents inner(array.shape.begin() + static_cast<std::ptrdiff_t>(rank), array.shape.end());
  if (!inner.empty()) type = Handle(H5Tarray_create2(type, static_cast<unsigned>(inner.size()), inner.data()));
}

void PackedArray::packRecords(std::uint64_t count, const Array& array) {
  std::size_t size = 0;
  for (const Array& part : array.parts) size += H5Tget_size(parts_.emplace_back(part, array.shape.size()).type);
  type = Handle(H5Tcreate(H5T_COMPOUND, size));
  values.resize(count * size);
  for (std::size_t index = 0, offset = 0; index < parts_.size(); ++index) {
    const PackedArray& field = parts_[index];
    const std::size_t bytes = H5Tget_size(field.type);
    checked(H5Tinsert(type, array.parts[index].name.c_str(), offset, field.type));
    for (std::uint64_t at = 0; at < count; ++at)
      std::copy_n(field.values.data() + at * bytes, bytes, values.data() + at * size + offset);
    offset += bytes;
  }
}

}  // namespace tpczip::detail
