#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "hdf5/handle.hpp"

namespace tpczip::test {

/// How a dataset is stored.
struct DatasetForm {
  hid_t type = H5T_STD_I64LE;
  std::vector<hsize_t> shape = {};            ///< If empty, a plain column.
  std::vector<hsize_t> chunk = {};            ///< If not empty, the dataset may also grow.
  std::function<void(hid_t)> configure = {};  ///< Gets the creation property list.
};

/// Makes, edits and reads files as another program would: by HDF5's own calls and filters, with its defaults.
class PlainHdf5 {
 public:
  /// Creates the file if there is none.
  explicit PlainHdf5(const std::filesystem::path& path, unsigned access = H5F_ACC_RDWR);

  [[nodiscard]] hid_t id() const { return file_; }
  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> namesInRoot() const;
  void remove(const std::string& path) const;

  /// Replaces or adds a dataset. With no values, none are written.
  void put(const std::string& path, const std::vector<double>& values, const DatasetForm& form = {}) const;
  [[nodiscard]] std::vector<double> get(const std::string& path) const;

  void setNumber(const std::string& path, const std::string& name, std::int64_t value) const;
  /// Strings of variable length, as h5py writes them.
  void setTexts(const std::string& path, const std::string& name, const std::vector<const char*>& texts,
                const std::vector<hsize_t>& shape = {}) const;
  void setText(const std::string& path, const std::string& name, const char* text) const {
    setTexts(path, name, {text});
  }
  void removeAttribute(const std::string& path, const std::string& name) const;
  [[nodiscard]] double number(const std::string& path, const std::string& name) const;
  /// All bytes of an attribute, which must be fixed-length UTF-8.
  [[nodiscard]] std::string text(const std::string& path, const std::string& name) const;

 private:
  /// `values` are of `type`. With no shape, the attribute is a scalar.
  void setRaw(const std::string& path, const std::string& name, hid_t type, const void* values,
              const std::vector<hsize_t>& shape = {}) const;

  detail::Handle file_;
};

}  // namespace tpczip::test
