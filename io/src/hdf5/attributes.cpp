#include "hdf5/attributes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include <tuple>
#include "hdf5/heap_check.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

void checkAttributeSize(hid_t type, hid_t space) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20;
  const std::uint64_t size = saturatedProduct(entriesOf(space), H5Tget_size(type));
  if (size > kMostBytes)
    throw Error(ErrorKind::limit, std::to_string(size) + " bytes is over the limit of 64 MiB for an attribute");
}

/// The entries of an attribute that holds strings of either kind, without their padding.
std::vector<std::string> readStrings(hid_t attribute) {
  AttributeValues read(attribute);
  const auto& [type, space, values] = std::tie(read.type, read.space, read.values);
  const bool isVariable = checked(H5Tis_variable_str(type)) != 0;
  const bool spacePadded = checked(H5Tget_strpad(type)) == H5T_STR_SPACEPAD;
  const std::size_t size = H5Tget_size(type);
  std::vector<std::string> strings(entriesOf(space));
  const char* entry = values.data();
  for (std::string& text : strings) {
    if (isVariable) {
      const char* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), entry, sizeof pointer);
      if (pointer != nullptr) text = pointer;
    } else {
      text.assign(entry, strnlen(entry, size));
      if (spacePadded) text.erase(text.find_last_not_of(' ') + 1);
    }
    entry += size;
  }
  return strings;
}

void writeAttribute(hid_t object, const std::string& name, hid_t type, hid_t space, const void* values) {
  const Handle properties(H5Pcreate(H5P_ATTRIBUTE_CREATE), kCannotWrite);
  checked(H5Pset_char_encoding(properties, H5T_CSET_UTF8), kCannotWrite);
  Handle attribute(H5Acreate2(object, name.c_str(), type, space, properties, H5P_DEFAULT), kCannotWrite);
  if (entriesOf(space) != 0) checked(H5Awrite(attribute, type, values), kCannotWrite);
  attribute.close();
}

void writeStrings(hid_t object, const std::string& name, hid_t space, const std::vector<std::string>& strings) {
  std::size_t longest = 1;
  for (const std::string& text : strings) longest = std::max(longest, text.size());
  const Handle type(H5Tcopy(H5T_C_S1), kCannotWrite);
  checked(H5Tset_size(type, longest), kCannotWrite);
  checked(H5Tset_strpad(type, H5T_STR_NULLPAD), kCannotWrite);
  checked(H5Tset_cset(type, H5T_CSET_UTF8), kCannotWrite);
  checkAttributeSize(type, space);
  RawValues padded(type, space);
  for (std::size_t index = 0; index < strings.size(); ++index) {
    strings[index].copy(padded.data() + index * longest, longest);
  }
  writeAttribute(object, name, type, space, padded.data());
}

long double parseNumber(const std::string& text) {
  const std::size_t first = std::min(text.find_first_not_of(" +"), text.size());
  const char* end = text.data() + std::max(text.find_last_not_of(' ') + 1, first);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data() + first, end, value);
  if (error != std::errc() || stop != end) failFile("\"" + printable(text.substr(0, 40)) + "\" is not a number");
  return value;
}

}  // namespace

AttributeValues::AttributeValues(hid_t attribute)
    // A copy, since a named type is tied to its file.
    : type(H5Tcopy(Handle(H5Aget_type(attribute)))),
      space(H5Aget_space(attribute)),
      values((checkAttributeSize(type, space), type), space) {
  if (values.empty()) return;
  HeapCheck(attribute, type).check(entriesOf(space), [&](hid_t probe, void* places) {
    checked(H5Aread(attribute, probe, places));
  });
  checked(H5Aread(attribute, type, values.data()));
}

bool Attributes::isText(const std::string& name) {
  const std::optional<std::string> spelling = within(name, [&] { return Names(names_).find(name); });
  return spelling && within(name, [&] {
           const Handle attribute(H5Aopen(object_, spelling->c_str(), H5P_DEFAULT));
           return checked(H5Tget_class(Handle(H5Aget_type(attribute)))) == H5T_STRING &&
                  entriesOf(Handle(H5Aget_space(attribute))) == 1;
         });
}

std::vector<std::string> Attributes::texts(const std::string& name) {
  return within(name, [&] {
    const Handle attribute(H5Aopen(object_, names_.find(name).value().c_str(), H5P_DEFAULT));
    if (checked(H5Tget_class(Handle(H5Aget_type(attribute)))) != H5T_STRING) failFile("is not a string");
    return readStrings(attribute);
  });
}

bool Attributes::has(const std::string& name) {
  return within(name, [&] { return names_.find(name).has_value(); });
}

Handle Attributes::openSingle(const std::string& name) {
  const std::optional<std::string> spelling = names_.find(name);
  if (!spelling) failFile("the attribute is missing");
  Handle attribute(H5Aopen(object_, spelling->c_str(), H5P_DEFAULT));
  const std::uint64_t entries = entriesOf(Handle(H5Aget_space(attribute)));
  if (entries != 1) failFile("has " + std::to_string(entries) + " values, expected one");
  return attribute;
}

std::string Attributes::text(const std::string& name) {
  return within(name, [&] {
    const Handle attribute = openSingle(name);
    if (checked(H5Tget_class(Handle(H5Aget_type(attribute)))) != H5T_STRING) failFile("is not a string");
    std::vector<std::string> strings = readStrings(attribute);
    std::string text = strings.empty() ? std::string() : std::move(strings.front());
    return text.erase(text.find_last_not_of(' ') + 1);
  });
}

long double Attributes::number(const std::string& name) {
  const Handle attribute = openSingle(name);
  const Handle type(H5Aget_type(attribute));
  if (checked(H5Tget_class(type)) == H5T_STRING) {
    const std::vector<std::string> strings = readStrings(attribute);
    return parseNumber(strings.empty() ? std::string() : strings.front());
  }
  const StoredNumbers stored(type);
  std::array<std::uint8_t, 8> bytes = {};
  checked(H5Aread(attribute, stored.memoryType, bytes.data()));
  return valueOf(stored.type, bytes.data());
}

float Attributes::real(const std::string& name) {
  return within(name, [&] {
    const long double value = number(name);
    checkFitsFloat(value);
    return static_cast<float>(value);
  });
}

void writeNumberAttribute(hid_t object, const std::string& name, NumberType type, const void* value) {
  writeAttribute(object, name, type.hdf5Type(), Handle(H5Screate(H5S_SCALAR), kCannotWrite), value);
}

void writeText(hid_t object, const std::string& name, const std::string& text) {
  writeStrings(object, name, Handle(H5Screate(H5S_SCALAR), kCannotWrite), {text});
}

void writeTexts(hid_t object, const std::string& name, const std::vector<std::string>& texts) {
  const hsize_t count = texts.size();
  writeStrings(object, name, Handle(H5Screate_simple(1, &count, nullptr), kCannotWrite), texts);
}

bool copyAttribute(hid_t from, const std::string& name, hid_t to, const std::string& newName) {
  const Handle attribute(H5Aopen(from, name.c_str(), H5P_DEFAULT));
  const Handle type = portableType(Handle(H5Aget_type(attribute)));
  if (hasReferences(type)) return false;
  if (checked(H5Tis_variable_str(type)) != 0) {
    writeStrings(to, newName, Handle(H5Aget_space(attribute)), readStrings(attribute));
    return true;
  }
  AttributeValues read(attribute);
  if (checked(H5Tget_class(type)) == H5T_STRING) checked(H5Tset_cset(type, H5T_CSET_UTF8));
  writeAttribute(to, newName, type, read.space, read.values.data());
  return true;
}

}  // namespace tpczip::detail
