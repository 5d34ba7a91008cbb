#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "ctf/root_file.hpp"
#include "mutated_frame.hpp"

// A whole ROOT file would be too long to mutate well, so a fuzzer's input is changes to one from the shared folder.
namespace tpczip::test {

using FileBytes = std::vector<std::uint8_t>;

inline std::filesystem::path pathOfShared(const std::string& name) {
  const char* chosen = std::getenv("TPCZIP_SHARED");
  return std::filesystem::path(chosen != nullptr ? chosen : "../shared") / name;
}

inline FileBytes readShared(const std::string& name) {
  std::ifstream file(pathOfShared(name), std::ios::binary);
  if (!file) throw std::runtime_error(pathOfShared(name).string() + " is absent");
  return {std::istreambuf_iterator<char>(file), {}};
}

class FileInMemory {
 public:
  explicit FileInMemory(const FileBytes& bytes) { file_.write(0, bytes.data(), bytes.size()); }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.number()); }

 private:
  Descriptor file_{memfd_create("fuzzed", 0)};
};

class Sample {
 public:
  explicit Sample(FileBytes file) : bytes_(std::move(file)) {
    const std::string_view text(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
    for (const std::string_view name : {"\7TBasket", "\5TTree", "\5TFile", "\12TDirectory"}) {
      for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) keys_.push_back(at);
    }
  }

  /// Most changes break the file, so an input makes only a few.
  [[nodiscard]] FileBytes changedBy(Changes& changes) const {
    FileBytes bytes = bytes_;
    for (std::uint32_t count = changes.take(1) % 8 + 1; count != 0 && changes.left(); --count) {
      const std::size_t at = placeFrom(changes);
      for (std::size_t run = 0, length = changes.take(1) % 4 + 1; run < length; ++run)
        bytes[(at + run) % bytes.size()] = changes.take(1);
    }
    return bytes;
  }

 private:
  /// Half of the places are anywhere, and half are near a key.
  [[nodiscard]] std::size_t placeFrom(Changes& changes) const {
    constexpr std::size_t kMostBytesBefore = 64;
    if (changes.take(1) % 2 == 0) return changes.take(3) % bytes_.size();
    const std::size_t key = keys_[changes.take(2) % keys_.size()];
    return (key - kMostBytesBefore + changes.take(1)) % bytes_.size();
  }

  FileBytes bytes_;
  /// Where keys name their class. Most sizes and seeks lie near there, and so do the headers of chunks.
  std::vector<std::size_t> keys_;
};

}  // namespace tpczip::test
