#include "plain_hdf5.hpp"

#include <gtest/gtest.h>

namespace tpczip::test {
namespace {

using detail::checked;
using detail::Handle;

Handle spaceOfShape(const std::vector<hsize_t>& shape, bool mayGrow = false) {
  if (shape.empty()) return Handle(H5Screate(H5S_SCALAR));
  std::vector<hsize_t> limits(shape.size(), H5S_UNLIMITED);
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), mayGrow ? limits.data() : nullptr));
}

Handle linksWithParents() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(properties, 1));
  return properties;
}

}  // namespace

PlainHdf5::PlainHdf5(const std::filesystem::path& path, unsigned access)
    : file_(std::filesystem::exists(path) ? H5Fopen(path.c_str(), access, H5P_DEFAULT)
                                          : H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT)) {}

bool PlainHdf5::has(const std::string& path) const {
  const detail::QuietHdf5 quiet;
  return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> PlainHdf5::namesInRoot() const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Literate(file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

void PlainHdf5::remove(const std::string& path) const { checked(H5Ldelete(file_, path.c_str(), H5P_DEFAULT)); }

void PlainHdf5::put(const std::string& path, const std::vector<double>& values, const DatasetForm& form) const {
  if (has(path)) remove(path);
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  if (!form.chunk.empty()) checked(H5Pset_chunk(properties, static_cast<int>(form.chunk.size()), form.chunk.data()));
  if (form.configure) form.configure(properties);
  const Handle space =
      spaceOfShape(form.shape.empty() ? std::vector<hsize_t>{values.size()} : form.shape, !form.chunk.empty());
  const Handle dataset(H5Dcreate2(file_, path.c_str(), form.type, space, linksWithParents(), properties, H5P_DEFAULT));
  if (values.empty()) return;
  checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
}

std::vector<double> PlainHdf5::get(const std::string& path) const {
  const Handle dataset(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
  std::vector<double> values(detail::entriesOf(Handle(H5Dget_space(dataset))));
  if (!values.empty()) checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

void PlainHdf5::setRaw(const std::string& path, const std::string& name, hid_t type, const void* values,
                       const std::vector<hsize_t>& shape) const {
  if (checked(H5Aexists_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT)) != 0) removeAttribute(path, name);
  const Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
  const Handle attribute(H5Acreate2(object, name.c_str(), type, spaceOfShape(shape), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, values));
}

void PlainHdf5::setNumber(const std::string& path, const std::string& name, std::int64_t value) const {
  setRaw(path, name, H5T_NATIVE_INT64, &value);
}

void PlainHdf5::setTexts(const std::string& path, const std::string& name, const std::vector<const char*>& texts,
                         const std::vector<hsize_t>& shape) const {
  const Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  setRaw(path, name, type, static_cast<const void*>(texts.data()), shape);
}

void PlainHdf5::removeAttribute(const std::string& path, const std::string& name) const {
  checked(H5Adelete_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT));
}

double PlainHdf5::number(const std::string& path, const std::string& name) const {
  const Handle attribute(H5Aopen_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  std::vector<double> values(detail::entriesOf(Handle(H5Aget_space(attribute))));
  checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()));
  return values.back();
}

std::string PlainHdf5::text(const std::string& path, const std::string& name) const {
  const Handle attribute(H5Aopen_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  EXPECT_EQ(H5Tis_variable_str(type), 0) << name;
  EXPECT_EQ(H5Tget_cset(type), H5T_CSET_UTF8) << name;
  std::string bytes(H5Tget_size(type) * detail::entriesOf(Handle(H5Aget_space(attribute))), '\0');
  checked(H5Aread(attribute, type, bytes.data()));
  return bytes;
}

}  // namespace tpczip::test
