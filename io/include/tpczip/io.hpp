#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tpczip/error.hpp"

// What all readers and writers share. They throw Error, whose text starts with the file and then names the frame and
// the dataset. They launch no kernels. HDF5 may not be thread-safe: use and destroy them all on one thread at a time.

namespace tpczip {

struct IoOptions {
  unsigned threads = 1;  ///< For deflate and inflate, the calling thread included. The bytes do not depend on it.
  int deflateLevel = 1;  ///< 0 to 9.
  /// Gets one line, which names the file, for each thing that is ignored or lost. Called on the calling thread.
  std::function<void(const std::string&)> warn;
  /// Polled on the calling thread between batches of a few MiB. If it gives true, the call throws Cancelled.
  std::function<bool()> cancelled;
  /// Nobody may read an output who cannot read all of these files. A FileWriter counts its origin among them.
  std::vector<std::filesystem::path> madeFrom{};
  /// Reads the fill value for entries of a cluster file's columns that were never written. Otherwise they are an Error.
  bool fillUnwritten = false;
  /// Attributes, and datasets and groups such as "extra/gains", of a frame or of the root, that have no entry for each
  /// cluster although they have that length. Without this each is an Error where the clusters change their order.
  std::vector<std::string> notPerCluster{};
  /// For a FileReader: warns of what its file has that no output has a place for. Otherwise that is an Error of a
  /// FileWriter that makes a compressed file from it.
  bool dropUnplaced = false;
};

/// What is left to do of a read. It needs no file, so it may run on any thread. It may be empty.
using Unpacking = std::function<void()>;

class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

/// What an output was made from.
struct SourceRecord {
  std::uint64_t size = 0;  ///< Of the input, in bytes.
  std::int64_t time = 0;   ///< The input's last change, in nanoseconds since 1970.
  std::uint64_t hash = 0;  ///< See `hashFile`.
  std::string settings;    ///< Those that affect the data, in any form that compares equal when they do.
  std::string links{};     ///< Likewise for the other files that the input reaches. Empty if there are none.

  std::string stamp{};  ///< Likewise for the input's inode and its last change of any kind, which no tool can set.

  bool operator==(const SourceRecord&) const = default;
};

/// The size and time of a file, without reading it. The hash and the settings are left empty.
SourceRecord statSource(const std::filesystem::path& path);

/// XXH3 (64 bits, no seed) of a file's bytes.
std::uint64_t hashFile(const std::filesystem::path& path, const IoOptions& options = {});

/// What to do if an output's name is taken when the output is whole.
enum class IfExists : std::uint8_t { replace, keep };

}  // namespace tpczip
