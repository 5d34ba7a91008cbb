#include "plan/skim_plan.hpp"

#include <algorithm>
#include <memory>

#include "plan/frame_selection.hpp"
#include "plan/inputs.hpp"
#include "report/text.hpp"
#include "tpczip/cluster_reader.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/window_list.hpp"

namespace tpczip::jobs {
namespace {

FrameSpans spansOfFile(const config::Job& job, const config::Path& file) {
  const auto source = openSource(file, sourceOptionsOf(job));
  const std::vector<std::string>& all = source->info().frames;
  return {job, *source, job.frames ? selectFrames(all, *job.frames).names : all};
}

std::string textOf(Window window) { return std::to_string(window.first) + " and " + std::to_string(window.last); }

}  // namespace

config::Job withWindows(config::Job job) {
  std::vector<Window> windows = detail::readWindows(job.windows.value_or(config::Path()));
  const std::uint64_t hash = detail::hashBytes(windows.data(), windows.size() * sizeof(Window));
  job.windowList = std::make_shared<config::WindowList>(config::WindowList{std::move(windows), hash});
  return job;
}

bool skimsToArchive(const config::Job& job, const config::Path& input, const config::Path& named) {
  if (job.format == config::Format::ctf) return false;
  if (!endsIn(named, {".root"})) return job.storage.encoding || endsIn(named, kHdf5Endings) || !isRootFile(input);
  if (!job.storage.encoding) return false;
  throw Error(ErrorKind::badArgument, named.string() + ": is named like a CTF file, but the job asks for an archive");
}

FrameSpans::FrameSpans(const config::Job& job, FrameSource& source, const std::vector<std::string>& frames) {
  std::map<std::string, FrameOutline> outlines;
  std::int32_t longest = 0;
  for (const std::string& name : frames) {
    try {
      const FrameOutline outline = source.outlineOf(name);
      outlines[name] = outline;
      counts += countsOf(outline.header);
      longest = std::max(longest, outline.header.maxTimeBin);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::io) throw;  // It may not come again in the frame's turn.
    }
  }
  for (const auto& [name, outline] : outlines) {
    // A triggered or a failed frame does not say how long it is. Too long a span only keeps more.
    const std::int32_t bins = outline.header.maxTimeBin > 0 ? outline.header.maxTimeBin : longest;
    const std::uint64_t orbits = job.skim.orbitsPerFrame.value_or(bins > 0 ? orbitsOfFrame(bins) : kMostOrbitsOfFrame);
    const std::uint64_t start = kCrossingsOfOrbit * outline.firstOrbit;
    byName[name] = {start, start + kCrossingsOfOrbit * orbits - 1};
  }
}

std::vector<Window> surveySpans(const config::Job& job, const config::Path& file) {
  std::vector<Window> spans;
  try {
    for (const auto& [name, span] : spansOfFile(job, file).byName) spans.push_back(span);
  } catch (const Error&) {
    return {};
  }
  return spans;
}

void checkWindows(const config::Job& job, const std::vector<PlannedFile>& files, const Surveyor& survey) {
  const config::Path path = job.windows.value_or(config::Path());
  const std::vector<Window> windows = detail::readWindows(path);
  Window all{kLastCrossing, 0};
  for (const PlannedFile& file : files) {
    for (const Window& span : survey(file.input).spans) {
      if (!detail::windowsMeeting(windows, span).empty()) return;
      all = {std::min(all.first, span.first), std::max(all.last, span.last)};
    }
  }
  if (all.last == 0) return;  // Each input fails in its own turn, and says why.
  throw Error(ErrorKind::badData, path.string() + ": no window meets a frame, so a skim would keep nothing: the " +
                                      "windows lie between the bunch crossings " +
                                      textOf({windows.front().first, windows.back().last}) + ", and the frames of " +
                                      (files.size() == 1 ? files.front().name() : counted(files.size(), "input")) +
                                      " between " + textOf(all));
}

SkimResult resultOfSkim(const config::Job& job, const config::Path& input, FrameSource& output) {
  return {spansOfFile(job, input).counts, FrameSpans(job, output, output.info().frames).counts,
          output.otherDetectors()};
}

}  // namespace tpczip::jobs
