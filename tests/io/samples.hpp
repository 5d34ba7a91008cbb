#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tpczip/file_writer.hpp"

namespace tpczip::test {

/// Seeded values in every column. They keep to the format's ranges, but mean nothing.
HostFrame sampleClusters(std::uint64_t clusters = 300, std::uint64_t tracks = 7, std::uint32_t seed = 1);
HostCompressedFrame sampleColumns(std::uint64_t unattached = 300, std::uint64_t tracks = 7);
Bytes<MirrorSpace> sampleCodedBytes(std::size_t size);

/// A frame's values by name, in a form that compares and prints.
using FrameValues = std::map<std::string, std::vector<double>>;
FrameValues valuesOf(const HostFrame& frame);
FrameValues valuesOf(const HostCompressedFrame& compressed);

template <class View>
std::vector<double> entriesOfView(const View& view) {
  return {view.data(), view.data() + view.size()};
}

std::string bytesOf(const std::filesystem::path& path);
void putBytes(const std::filesystem::path& path, const std::string& bytes);

/// Expects an Error of this kind, whose text is one line that has all the parts.
void expectIoError(const std::function<void()>& work, ErrorKind kind, const std::vector<std::string>& parts);

/// Gives each test an empty folder, and collects warnings.
class IoTest : public testing::Test {
 protected:
  IoTest();
  ~IoTest() override;

  /// Each writes `path` with the one frame tf0.
  void store(const HostFrame& frame) const;
  void store(const HostCompressedFrame& compressed) const;
  [[nodiscard]] HostFrame loadClusters() const;
  [[nodiscard]] HostCompressedFrame loadColumns() const;

  /// The names in `folder`, hidden ones too.
  [[nodiscard]] std::vector<std::string> listing() const;

  ExecSpace exec;
  std::filesystem::path folder;
  std::filesystem::path path;
  IoOptions options;
  std::vector<std::string> warnings;
};

}  // namespace tpczip::test
