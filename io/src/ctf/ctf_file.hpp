#pragma once

#include "ctf/tpc_branches.hpp"
#include "o2/layouts.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::detail::ctf {

/// Which time frame an entry is. The names are those of the branches.
struct Labels {
  std::uint64_t run = 0;
  std::uint64_t creationTime = 0;
  std::uint32_t firstTForbit = 0;
  std::optional<std::uint32_t> tfCounter;
  std::uint32_t detectors = 0;
  std::uint32_t firstOrbitTrig = 0;
};

/// What an entry's metadata says. The records are checked, and agree with the counts.
struct Entry {
  std::uint64_t index = 0;
  Labels labels;
  FrameHeader header;    ///< Its field and length are as stored, and may stand for "unknown".
  bool isBlank = false;  ///< O2 failed to process the frame, and stored zeros.
  DictionaryId dictionary;
  std::vector<BlockRecord> blocks;

  [[nodiscard]] bool needsDictionary() const;
  [[nodiscard]] std::uint64_t payloadBytes() const;
};

/// A file has a few thousand at most.
inline constexpr std::uint64_t kMostEntries = std::uint64_t{1} << 20;

/// Entry i is the frame tf<i>.
std::string frameOfEntry(std::uint64_t entry);
/// Throws unless `name` is one of those.
std::uint64_t entryOfFrame(const std::string& name);

/// Empty for a branch that is no detector's. Theirs are named like ITS_wrapper. and ITS_block.3.payload.
std::string detectorOfBranch(const std::string& branch);

/// A stretch of a file.
struct Cut {
  std::uint64_t offset;
  std::uint64_t bytes;
};

/// One of O2's CTF files. Errors name the file, and then the entry and the block.
class CtfFile {
 public:
  /// Each entry is checked when it is asked for, so that a damaged one does not keep the others from being read.
  explicit CtfFile(const std::filesystem::path& path);
  /// `name` stands for the path.
  CtfFile(std::string name, RootFile root);
  CtfFile(const CtfFile&) = delete;
  CtfFile& operator=(const CtfFile&) = delete;
  ~CtfFile() = default;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const RootFile& root() const { return root_; }
  /// A file without the TPC counts as having none.
  [[nodiscard]] std::uint64_t entries() const { return entries_; }
  /// "FILE: entry N".
  [[nodiscard]] std::string placeOf(std::uint64_t entry) const { return path_ + ": entry " + std::to_string(entry); }

  RootTree& tree() { return branches_.tree(); }
  [[nodiscard]] bool hasTpc() const { return !branches_.areAbsent(); }

  /// Unchecked. Unlike `describe`, it reads no basket of a payload.
  O2Counters counters(std::uint64_t index);
  Entry describe(std::uint64_t index);
  /// Those before `firstBlock` are left empty.
  std::vector<Payload> payloads(const Entry& entry, std::size_t firstBlock = 0);
  /// Of the entry's blocks of columns that have any words.
  std::vector<PayloadPlace> placesOf(std::uint64_t index);

 private:
  std::string path_;
  RootFile root_;
  TpcBranches branches_;
  std::uint64_t entries_;
};

}  // namespace tpczip::detail::ctf
