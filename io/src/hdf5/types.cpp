#include "hdf5/types.hpp"

#include <algorithm>

namespace tpczip::detail {
namespace {

std::string memberName(hid_t type, unsigned index) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index), H5free_memory);
  if (!name) failHdf5("cannot read");
  return name.get();
}

Handle portableEnumeration(hid_t type) {
  Handle copy(H5Tenum_create(portableType(Handle(H5Tget_super(type)))));
  std::vector<char> value(std::max(H5Tget_size(type), H5Tget_size(copy)));
  for (int index = 0; index < checked(H5Tget_nmembers(type)); ++index) {
    checked(H5Tget_member_value(type, index, value.data()));
    checked(H5Tenum_insert(copy, memberName(type, index).c_str(), value.data()));
  }
  return copy;
}

}  // namespace

std::vector<TypePart> partsOf(hid_t type) {
  const H5T_class_t typeClass = checked(H5Tget_class(type));
  std::vector<TypePart> parts;
  if (typeClass == H5T_ARRAY || typeClass == H5T_VLEN) parts.push_back({Handle(H5Tget_super(type)), 0, ""});
  for (int index = 0; typeClass == H5T_COMPOUND && index < checked(H5Tget_nmembers(type)); ++index) {
    parts.push_back(
        {Handle(H5Tget_member_type(type, index)), H5Tget_member_offset(type, index), memberName(type, index)});
  }
#if H5_VERSION_GE(2, 0, 0)
  // As h5py stores a complex number in older files.
  if (typeClass == H5T_COMPLEX) {
    parts.push_back({Handle(H5Tget_super(type)), 0, "r"});
    parts.push_back({Handle(H5Tget_super(type)), H5Tget_size(type) / 2, "i"});
  }
#endif
  return parts;
}

Extents arrayExtentsOf(hid_t type) {
  Extents extents(checked(H5Tget_array_ndims(type)));
  checked(H5Tget_array_dims2(type, extents.data()));
  return extents;
}

bool hasVariableLength(hid_t type) {
  return checked(H5Tget_class(type)) == H5T_VLEN || checked(H5Tis_variable_str(type)) != 0 ||
         std::ranges::any_of(partsOf(type), [](const TypePart& part) { return hasVariableLength(part.type); });
}

bool hasReferences(hid_t type) { return checked(H5Tdetect_class(type, H5T_REFERENCE)) != 0; }

Handle portableType(hid_t type) {
  const H5T_class_t typeClass = checked(H5Tget_class(type));
  if (typeClass == H5T_ENUM) return portableEnumeration(type);
  const std::vector<TypePart> parts = partsOf(type);
  if (parts.empty()) return Handle(H5Tcopy(type));
  if (typeClass == H5T_VLEN) return Handle(H5Tvlen_create(portableType(parts[0].type)));
  if (typeClass == H5T_ARRAY) {
    const Extents extents = arrayExtentsOf(type);
    return Handle(H5Tarray_create2(portableType(parts[0].type), static_cast<unsigned>(extents.size()), extents.data()));
  }
  Handle copy(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
  for (const TypePart& part : parts) checked(H5Tinsert(copy, part.name.c_str(), part.offset, portableType(part.type)));
  return copy;
}

}  // namespace tpczip::detail
