#pragma once

#include <map>
#include <tuple>

#include "tpczip/jobs/plan.hpp"

// All that a job writes passes here. It never replaces what the job reads, nor a file of another kind.
namespace tpczip::jobs {

/// Checks a job's paths against each other before any work. All that is read must be added first. Files are told apart
/// by device and inode, since links and mounts give one file many names.
class WriteGate {
 public:
  /// A real run finds out by trying whether a file can be made.
  explicit WriteGate(bool isDryRun) : isDryRun_(isDryRun) {}

  /// `use` is what messages call it.
  void addRead(const config::Path& path, const std::string& use);
  void addOutput(const config::Path& path, const std::string& use);
  void addReport(const config::Path& path);

  /// The device and inode of a file; or of its nearest folder that exists, with the path from there.
  using Identity = std::tuple<std::uint64_t, std::uint64_t, config::Path>;

 private:
  void addWritten(const config::Path& path, const std::string& use);

  bool isDryRun_;
  std::map<Identity, std::string> read_;
  std::map<Identity, std::string> written_;
};

/// Whether `path` is a terminal, a pipe or the like, which is written to and must never be replaced.
bool isStream(const config::Path& path);

}  // namespace tpczip::jobs
