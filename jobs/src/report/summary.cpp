#include "report/summary.hpp"

#include <algorithm>
#include <array>

#include "config/choices.hpp"
#include "report/text.hpp"

namespace tpczip::jobs {

std::string describeFile(const config::Job& job, const FileReport& ended) {
  const auto& [file, result] = ended;
  const std::string route =
      file.name() + (file.input.empty() || file.output.empty() ? "" : " -> " + file.output.string());
  if (result.status == FileStatus::skipped) return route + ": skipped, done before";
  const std::string start = route + ": " + counted(result.nFrames, "frame");
  if (job.audit) return start + ", safe to delete";
  if (result.status == FileStatus::planned) return start + ", needs " + bytesText(result.memoryBytes) + " of memory";
  return start + (file.output.empty() ? "" : ", " + bytesText(result.bytes)) + (result.verified ? ", verified" : "");
}

std::string Progress::filesText() const { return withCommas(filesEnded) + " of " + counted(files, "file"); }

std::string Progress::text() const {
  return percentText(share) + ", " + filesText() + ", " + withDecimals(seconds, 0) + " s";
}

void Summary::add(const PlannedFile& file, const FileResult& result) {
  ++files_[result.status];
  if (!file.output.empty() && result.bytes != 0) {
    outputBytes_ += result.bytes;
    inputBytes_ += file.inputBytes;
  }
  memoryBytes_ = std::max(memoryBytes_, result.memoryBytes);
  overlapMemoryBytes_ = std::max(overlapMemoryBytes_, result.overlapMemoryBytes);
  if (result.skim && result.bytes != 0) {
    skim_.before += result.skim->before;
    skim_.after += result.skim->after;
    skim_.notSkimmed.insert(result.skim->notSkimmed.begin(), result.skim->notSkimmed.end());
  }
  if (result.status == FileStatus::skipped) return;
  bytes_ += result.bytes;
  frames_ += result.frames.size();
  notKept_.insert(result.notKept.begin(), result.notKept.end());
  for (const FrameResult& frame : result.frames) {
    clusters_ += frame.clusters;
    foundTracks_ += frame.foundTracks;
    if (frame.clusters.attached == 0 && frame.clusters.unattached != 0) ++framesWithoutTracks_;
    if (!frame.truncation.empty()) truncations_.insert(frame.truncation);
  }
}

std::string Summary::filesText(bool isAudit) const {
  const std::array words{isAudit ? " safe to delete" : " done", " skipped", isAudit ? " NOT safe" : " failed",
                         " to do"};
  std::string text;
  for (const auto& [status, count] : files_) {
    text +=
        (text.empty() ? counted(count, "file") : ", " + withCommas(count)) + words.at(static_cast<std::size_t>(status));
  }
  return text.empty() ? "no files" : text;
}

std::string Summary::memoryText(const config::Job& job, const MemoryLimit& limit) const {
  std::string overlap = "; overlap is off";
  if (job.execution.overlap) {
    overlap = ", or at least " + bytesText(overlapMemoryBytes_) + " with overlap";
    if (overlapMemoryBytes_ > limit.bytes) overlap += ", which is off where it does not fit";
  }
  return "  memory     " + bytesText(memoryBytes_) + " a process" + overlap + "\n  limit      " +
         bytesText(limit.bytes) + " (" + limit.origin + ")\n";
}

std::string Summary::lossText() const {
  const auto withShare = [&](std::uint64_t count) {
    return counted(count, "cluster") + " (" + percentText(ratioOf(count, clusters_.input)) + ")\n";
  };
  std::string text = "  attached   " + withShare(clusters_.attached) + "  rejected   " + withShare(clusters_.rejected);
  for (const std::string& truncation : truncations_) text += "  truncated  " + truncation + "\n";
  if (clusters_.cappedValues != 0) {
    text += "  capped     " + counted(clusters_.cappedValues, "value") +
            " of qTot over 25599 or qMax over 1023; the cap destroys O2's mark for saturated clusters\n";
  }
  if (clusters_.filtered != 0) text += "  filtered   " + withShare(clusters_.filtered);
  if (clusters_.lost != 0) text += "  lost       " + withShare(clusters_.lost);
  if (clusters_.clamped != 0) text += "  clamped    " + withShare(clusters_.clamped);
  return text;
}

std::string Summary::skimText() const {
  if (skim_.before.frames == 0) return "";
  const auto line = [](const char* start, std::uint64_t kept, std::uint64_t all, const char* noun) {
    return start + withCommas(kept) + " of " + counted(all, noun) + " (" + percentText(ratioOf(kept, all)) + ")\n";
  };
  const auto& [before, after, others] = skim_;
  std::string text =
      line("  kept       ", after.frames, before.frames, "frame") +
      line("             ", after.tracks, before.tracks, "track") +
      line("             ", after.attached + after.unattached, before.attached + before.unattached, "cluster");
  if (others.empty()) return text;
  return text + "  copied     " + joined({others.begin(), others.end()}) +
         " of these frames, unchanged: the other detectors were not skimmed\n";
}

std::string Summary::sizeText() const {
  const std::uint64_t stored = clusters_.attached + clusters_.unattached;
  return "  written    " + counted(bytes_, "byte") + ": " + withDecimals(ratioOf(8 * bytes_, stored), 1) +
         " bits a stored cluster, ratio " + withDecimals(ratioOf(kBytesOfRawCluster * clusters_.input, bytes_), 2) +
         " against 12 bytes an input cluster\n";
}

std::string Summary::outputText() const {
  if (outputBytes_ == 0) return "";
  const std::string size = "  output     " + counted(outputBytes_, "byte");
  if (inputBytes_ == 0) return size + "\n";
  return size + ", " + percentText(ratioOf(outputBytes_, inputBytes_)) + " of the input's " + withCommas(inputBytes_) +
         "\n";
}

std::string Summary::text(const config::Job& job, const RunFacts& facts, double seconds) const {
  const std::string workers = (facts.ranks.size() > 1 ? counted(facts.ranks.size(), "rank") + " of " : "") +
                              counted(facts.threads, "thread") + ", " + backEndName();
  std::string text =
      (job.audit ? "audit" : config::nameOf(job.task)) + (job.dryRun ? " (dry run): " : ": ") + filesText(job.audit);
  if (job.dryRun) return text + " (" + workers + ")\n" + memoryText(job, facts.ranks.front().memory);
  text += " in " + withDecimals(seconds, 2) + " s (" + workers + ")\n";
  if (frames_ == 0 || job.task == config::Task::skim) return text + skimText() + outputText();
  text += "  input      " + counted(clusters_.input, "cluster") + " in " + counted(frames_, "frame") + "\n";
  if (!truncations_.empty()) text += lossText();
  if (foundTracks_ != 0) text += "  found      " + counted(foundTracks_, "track") + ", for the compression alone\n";
  for (const std::string& what : notKept_) text += "  not kept   " + what + "\n";
  text += outputText();
  if (job.audit) return text;
  if (job.task == config::Task::compress || job.task == config::Task::repack ||
      (job.task == config::Task::importO2 && !truncations_.empty()))
    text += sizeText();
  if (job.task == config::Task::compress && job.compression.trackModel && !job.compression.findTracks &&
      framesWithoutTracks_ != 0) {
    text +=
        "  no tracks  in " + counted(framesWithoutTracks_, "frame") + "; --find-tracks may make the output smaller\n";
  }
  return text;
}

}  // namespace tpczip::jobs
