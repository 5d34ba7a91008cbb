#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tpczip/file_reader.hpp"

namespace tpczip::test {

inline HostFrame readFrame(const std::filesystem::path& path, const std::string& name) {
  HostFrame frame;
  FileReader(path).read(ExecSpace(), name, frame);
  return frame;
}

/// A file of O2's output in the shared folder, read with HDF5 alone. Each group holds the result of one setting.
class GoldenFile {
 public:
  explicit GoldenFile(const std::string& name);
  GoldenFile(const GoldenFile&) = delete;
  GoldenFile& operator=(const GoldenFile&) = delete;
  ~GoldenFile();

  /// The names in a group, or in the root.
  [[nodiscard]] std::vector<std::string> members(const std::string& group = "/") const;
  /// A whole dataset, flattened.
  [[nodiscard]] std::vector<std::uint32_t> values(const std::string& dataset) const;
  [[nodiscard]] std::uint32_t number(const std::string& group, const char* attribute) const;
  [[nodiscard]] CompressionSettings settings(const std::string& group) const;

 private:
  [[nodiscard]] std::string text(const std::string& group, const char* attribute) const;

  hid_t file_;
};

}  // namespace tpczip::test
