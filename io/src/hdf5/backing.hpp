#pragma once

#include <filesystem>
#include <map>
#include <set>

#include <optional>
#include "hdf5/chunk_index.hpp"

namespace tpczip::detail {

/// Where the values of a dataset lie. All that HDF5 reads for tpczip goes through this, since by itself HDF5 makes up
/// values for whatever it cannot find.
class Backing {
 public:
  /// `dataset` must outlive it. Throws unless each value can be read, or was plainly never written.
  explicit Backing(hid_t dataset);

  /// Reads the box of `count` entries at `offset`. Both are empty for a scalar.
  void read(hid_t memoryType, const Extents& offset, const Extents& count, void* target) const;

  [[nodiscard]] bool isVirtual() const { return !sources_.empty(); }
  /// Whether some entries were never written. They leave the target of `read` as it was, or get the fill value.
  [[nodiscard]] bool hasUnwritten() const { return hasUnwritten_; }
  [[nodiscard]] std::uint64_t largestChunkBytes() const { return largestChunkBytes_; }
  [[nodiscard]] const std::optional<Filter>& missingFilter() const { return missingFilter_; }
  /// The virtual datasets on the way, itself included, that have another type. HDF5 converts straight from the last
  /// source, so `read` does not notice a value that one of these cannot hold.
  [[nodiscard]] std::vector<hid_t> virtualsOtherThan(hid_t memoryType) const;
  /// All that hold a part of it.
  [[nodiscard]] const std::set<std::filesystem::path>& files() const { return files_; }

 private:
  void survey(hid_t dataset, std::vector<std::string> ancestors);
  void surveyChunks(hid_t dataset, hid_t properties);
  void surveyRawFiles(hid_t dataset, hid_t properties, std::uint64_t bytes);

  hid_t dataset_;
  /// By identity. They stay open, so that HDF5 cannot run out of descriptors for them.
  std::map<std::string, Handle> sources_;
  std::vector<hid_t> virtuals_;
  std::set<std::filesystem::path> files_;
  std::optional<Filter> missingFilter_;
  std::uint64_t largestChunkBytes_ = 0;
  bool hasUnwritten_ = false;
  bool packsTwice_ = false;
};

/// A dataset's dataspace with a box selected, and the dataspace of that box in memory.
struct BoxSelection {
  BoxSelection(hid_t dataset, const Extents& offset, const Extents& count);

  Handle inFile;
  Handle inMemory;
};

}  // namespace tpczip::detail
