#pragma once

#include <map>

#include "report/results.hpp"
#include "tpczip/frame_sink.hpp"

// The parts of an output lie in a hidden folder beside it. A part's name is a hash of all that decides its bytes, so
// one from other settings or another input is never even opened.
namespace tpczip::jobs {

/// It is removed when its file has ended.
config::Path folderOfParts(const config::Path& output);

struct CountedFrame {
  std::string name;
  std::uint64_t clusters = 0;
};

/// Runs of frames with about `execution.part_clusters` clusters each. None if that would be a single one.
std::vector<Part> cutIntoParts(const config::Job& job, const PlannedFile& file, const SourceRecord& source,
                               const std::vector<CountedFrame>& frames);

/// Removes all that the folder of an output's parts holds, but for `kept` and what live runs are writing.
void removeOtherParts(const config::Path& output, const std::vector<Part>& kept);
void removeParts(const config::Path& output);

/// A whole part, with what became of its frames.
struct OpenPart {
  std::unique_ptr<FrameSource> source;
  FileResult result;
};

/// Opens the parts of a file in the order of its frames, one at a time.
class PartReader {
 public:
  PartReader() = default;
  explicit PartReader(const std::vector<Part>& parts);

  /// Null if the frame's part is missing or damaged, or lacks the frame.
  std::shared_ptr<OpenPart> partWith(const std::string& frame);

 private:
  std::map<std::string, config::Path> pathByFrame_;
  config::Path openPath_;
  std::shared_ptr<OpenPart> open_;
};

}  // namespace tpczip::jobs
