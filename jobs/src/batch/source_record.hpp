#pragma once

#include "plan/plan.hpp"
#include "tpczip/io.hpp"

// What an output was made from. An input may keep its data in other files, through links, virtual datasets or external
// storage. Those are inputs too.
namespace tpczip::jobs {

/// The inode and the time of its last change of any kind. Unlike the size and the time, no tool can set these.
std::string stampOf(const config::Path& path);

/// A source record from before the input is read until after.
class OpenRecord {
 public:
  OpenRecord() = default;
  /// `input` is empty for a task without one.
  OpenRecord(const config::Job& job, const config::Path& input);

  void addLinks(std::vector<config::Path> linked);
  /// All but the hashes.
  [[nodiscard]] const SourceRecord& soFar() const { return record_; }
  /// Both throw if an input has changed meanwhile. `finish` reads them all for their hashes.
  void checkUnchanged() const;
  [[nodiscard]] SourceRecord finish(const IoOptions& io) const;

 private:
  config::Path input_;
  std::vector<config::Path> linked_;
  SourceRecord record_;
};

enum class Trust : std::uint8_t {
  stamps,  ///< A file is read only if its stamp differs from the recorded one.
  nothing,
};

/// How the input is not the one of the record, in words that follow the output's name.
std::optional<std::string> differenceInInput(const PlannedFile& file, const SourceRecord& recorded, Trust trust,
                                             const IoOptions& io);

}  // namespace tpczip::jobs
