#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/frame_source.hpp"
#include "tpczip/jobs/plan.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// The same job, with its `windowList`.
config::Job withWindows(config::Job job);

/// Whether a skim writes an archive, and not a CTF file. `named` is the output, if the user named that very file.
bool skimsToArchive(const config::Job& job, const config::Path& input, const config::Path& named);

/// Where a file's frames lie in time, and what they hold.
struct FrameSpans {
  /// It passes over frames that are damaged, or are not from a CTF file.
  FrameSpans(const config::Job& job, FrameSource& source, const std::vector<std::string>& frames);

  std::map<std::string, Window> byName;  ///< The crossings in which each takes windows.
  SkimCounts counts;
};

/// Of the frames of a file that the job selects. It opens the file, and gives none if it cannot.
std::vector<Window> surveySpans(const config::Job& job, const config::Path& file);

/// Throws if the job's list cannot be read, or meets no frame of these files.
void checkWindows(const config::Job& job, const std::vector<PlannedFile>& files, const Surveyor& survey);

/// For an output that was done before.
SkimResult resultOfSkim(const config::Job& job, const config::Path& input, FrameSource& output);

inline SkimCounts countsOf(const FrameHeader& header) {
  return {1, header.nTracks, header.nAttachedClusters, header.nUnattachedClusters};
}

}  // namespace tpczip::jobs
