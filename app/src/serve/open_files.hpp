#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "tpczip/cluster_reader.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::app {

/// The readers of the package's open files. Each request says all that opens its file, so any may be dropped.
class OpenFiles {
 public:
  OpenFiles(unsigned threads, jobs::MemoryLimit memory) : threads_(threads), memory_(std::move(memory)) {}

  /// `held` is the file that the package opened, whatever has its name now.
  ClusterReader& readerFor(const nlohmann::json& file, Descriptor held);
  /// Those of the last reader, since it was asked for.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void close(int id);
  void releaseMemory();

 private:
  struct OpenFile {
    Descriptor held;
    std::filesystem::file_time_type written;
    std::filesystem::path path;  ///< By which it was opened.
    ClusterReader reader;
  };

  [[nodiscard]] OpenFile open(const nlohmann::json& file, Descriptor held);
  /// Of the file that was read last. No other holds any.
  void dropReadAhead();

  unsigned threads_;
  jobs::MemoryLimit memory_;
  std::vector<std::string> warnings_;
  std::map<int, OpenFile> files_;
  ReaderBuffers buffers_;
  std::optional<int> lastRead_;
};

}  // namespace tpczip::app
