#include "golden_file.hpp"

#include <map>
#include <stdexcept>

#include "support/shared_folder.hpp"
#include "tpczip/header.hpp"

namespace tpczip::test {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::runtime_error("cannot read a golden file");
  return result;
}

struct ScopedId {
  explicit ScopedId(hid_t opened) : id(checked(opened)) {}
  ScopedId(const ScopedId&) = delete;
  ScopedId& operator=(const ScopedId&) = delete;
  ~ScopedId() { H5Idec_ref(id); }

  hid_t id;
};

}  // namespace

GoldenFile::GoldenFile(const std::string& name)
    : file_(checked(H5Fopen((sharedFolder() / "golden" / name).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT))) {}

GoldenFile::~GoldenFile() { H5Fclose(file_); }

std::vector<std::string> GoldenFile::members(const std::string& group) const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names, H5P_DEFAULT));
  return names;
}

std::vector<std::uint32_t> GoldenFile::values(const std::string& dataset) const {
  const ScopedId data(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
  const ScopedId space(H5Dget_space(data.id));
  std::vector<std::uint32_t> result(checked(H5Sget_simple_extent_npoints(space.id)));
  checked(H5Dread(data.id, H5T_NATIVE_UINT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, result.data()));
  return result;
}

std::uint32_t GoldenFile::number(const std::string& group, const char* attribute) const {
  const ScopedId opened(H5Aopen_by_name(file_, group.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT));
  std::uint32_t result = 0;
  checked(H5Aread(opened.id, H5T_NATIVE_UINT32, &result));
  return result;
}

std::string GoldenFile::text(const std::string& group, const char* attribute) const {
  const ScopedId opened(H5Aopen_by_name(file_, group.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT));
  const ScopedId type(H5Aget_type(opened.id));
  if (H5Tis_variable_str(type.id) <= 0) throw std::runtime_error("a golden string is not of variable length");
  char* characters = nullptr;
  checked(H5Aread(opened.id, type.id, static_cast<void*>(&characters)));
  std::string result(characters);
  H5free_memory(characters);
  return result;
}

CompressionSettings GoldenFile::settings(const std::string& group) const {
  const std::map<std::string, SortOrder> orders = {{"time", SortOrder::time},
                                                   {"pad", SortOrder::pad},
                                                   {"ztimepad", SortOrder::zTimePad},
                                                   {"zpadtime", SortOrder::zPadTime},
                                                   {"none", SortOrder::none}};
  const std::map<std::string, Rejection> rejections = {
      {"none", Rejection::none}, {"A", Rejection::A}, {"B", Rejection::B}};
  const std::uint32_t modes = number(group, "modes");
  return {.truncate = (modes & kModeTruncate) != 0,
          .differences = (modes & kModeDifferences) != 0,
          .trackModel = (modes & kModeTrackModel) != 0,
          .sortOrder = orders.at(text(group, "sortOrder")),
          .rejection = rejections.at(text(group, "rejection")),
          .chargeBits = number(group, "bitsCharge"),
          .widthBits = number(group, "bitsWidth")};
}

}  // namespace tpczip::test
