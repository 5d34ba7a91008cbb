#include <algorithm>
#include <random>
#include <utility>

#include "batch/parts.hpp"
#include "plan/skim_plan.hpp"
#include "report/text.hpp"
#include "tasks/file_task.hpp"
#include "tasks/recoding_step.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/skim.hpp"
#include "tpczip/internal/window_list.hpp"

namespace tpczip::jobs {
namespace {

/// The second half of an audit: the skimmed file must be sound, and have the entries that skimming gives now.
class SkimmedFileCheck : public FileTask {
 public:
  SkimmedFileCheck(const TaskSetup& setup, const std::vector<std::uint64_t>& expected)
      : FileTask(setup), expected_(expected) {
    openInput(isRootFile(file().input) ? Formats::ofO2 : Formats::ofTpczip, FileKind::compressed);
    if (!input().info().isFromO2) {
      if (!input().restoresOriginal()) fail("holds no whole CTF file");
      for (auto& check : createChecks(input(), nullptr, {io()})) addSink(std::move(check));
    }
    addSink(createEntryHasher(input(), found_, io().threads));
    if (const std::size_t frames = input().info().frames.size(); frames != expected.size())
      fail("has " + counted(frames, "frame") + ", but the windows meet " + withCommas(expected.size()));
  }

  MemoryNeed examineFrame(const std::string& name) override { return needToDecompress(job(), examineCompressed(name)); }

  void code(Slot& slot, Workspace& workspace) override {
    if (!input().info().isFromO2) decodeAsCheck(job(), slot, workspace);
    prepareForSinks(slot, slot.result.seconds.verify);
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    for (const auto& check : sinks()) check->commit({source});
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(found_, expected_).in1 - found_.begin());
    if (found_ != expected_) fail("frame " + input().info().frames.at(same) + ": is not what skimming the input gives");
    result.verified = result.verifiedWhenWritten = true;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorKind::badData, file().name() + ": " + cause);
  }

  const std::vector<std::uint64_t>& expected_;
  std::vector<std::uint64_t> found_;
};

/// For an archive it writes a draft, which is a CTF file, and its sequel imports that.
class SkimTask : public FileTask {
 public:
  explicit SkimTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::any, FileKind::compressed);
    if (job().audit) {
      auto hasher = createEntryHasher(input(), hashes_, io().threads);
      hasher_ = hasher.get();
      addSink(std::move(hasher));
      return;
    }
    if (job().compression.findTracks && !writesAns(job())) io().warn(file().name() + kIdleFinder);
    // Its own folder keeps it from another run of the same job. Its name is the one that `export` will give it.
    if (job().storage.encoding)
      draft_ = folderOfParts(file().output) / hexText(std::random_device()()) / nameOfCtfFileFor(file().output);
    willWriteNewCtf(draft_);
  }

  /// A frame without a span is damaged, and fails in its turn.
  std::vector<std::string> chooseFrames() override {
    std::vector<std::string> names = selected(input().info().frames);
    leftUnselected_ = input().info().frames.size() - names.size();
    spans_.emplace(job(), input(), names);
    std::erase_if(names,
                  [&](const std::string& name) { return spans_->byName.contains(name) && windowsOf(name).empty(); });
    if (names.empty() && !job().audit) io().warn(file().name() + ": no window meets its frames, so its skim has none");
    return names;
  }

  void accountForRest() override {
    if (leftUnselected_ != 0) {
      throw Error(ErrorKind::badData,
                  file().name() + ": has " + counted(leftUnselected_, "frame") + " that the job did not select");
    }
    hasher_->accountForRoot();
  }

  MemoryNeed examineFrame(const std::string& name) override {
    if (!spans_->byName.contains(name)) {
      input().outlineOf(name);
      throw Error(ErrorKind::io, placeOf(file().name(), name) + ": changed while it was read");
    }
    const CompressedFrameInfo info = examineCompressed(name);
    const MemoryNeed need = needToDecompress(job(), info);
    const std::uint64_t more = detail::skimmingBytes(info.header, job().execution.kernels);
    return {need.total + more, need.slot + detail::recodingBytes(info.header), need.clusters};
  }

  void code(Slot& slot, Workspace& workspace) override {
    const bool isSurveyed = unpackAndSurvey(job(), slot, workspace);
    timed(slot.result.seconds.transform, [&] {
      refuseInexactFrame(job(), input(), slot);
      detail::skimColumns(slot.exec, slot.columns.device(), isSurveyed ? &slot.recoding : nullptr,
                          choiceFor(slot.result.name), workspace, slot.recoding.columns);
    });
    std::swap(slot.columns.device(), slot.recoding.columns);
    prepareForSinks(slot, slot.result.seconds.coding);
  }

  void write(Slot& slot) override {
    FileTask::write(slot);
    const FrameHeader& kept = slot.host.columns.header;
    slot.result.clusters.filtered = slot.host.info.header.nStoredClusters() - kept.nStoredClusters();
    kept_ += countsOf(kept);
    const std::span<const Window> windows = windowsOf(slot.result.name);
    windows_.insert(windows_.end(), windows.begin(), windows.end());
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    std::ranges::sort(windows_, {}, &Window::first);
    windows_.erase(std::unique(windows_.begin(), windows_.end()), windows_.end());
    if (const auto earlier = input().windowsOfSkim()) windows_ = detail::sharedCrossings(windows_, *earlier);
    recordWindows(windows_);
    if (!job().audit) FileTask::finish(source, result);
    result.verified = true;
    result.skim = {spans_->counts, kept_, input().otherDetectors()};
  }

  [[nodiscard]] bool hasSequel() const override { return job().audit || !draft_.empty(); }

  std::unique_ptr<FileTask> makeSequel() override {
    nextJob_.decoder = job().decoder;
    nextJob_.execution = job().execution;
    if (job().audit) {
      nextJob_.task = config::Task::verify;
      nextFile_.input = file().output;
      return std::make_unique<SkimmedFileCheck>(TaskSetup{nextJob_, nextFile_, io()}, hashes_);
    }
    nextJob_.task = config::Task::importO2;
    nextJob_.compression = job().compression;
    nextJob_.storage = job().storage;
    nextFile_.input = draft_;
    nextFile_.output = file().output;
    std::unique_ptr<FileTask> archiving = importTask({nextJob_, nextFile_, io()});
    archiving->recordWindows(windows_);
    return archiving;
  }

 private:
  [[nodiscard]] std::span<const Window> windowsOf(const std::string& frame) const {
    return detail::windowsMeeting(job().windowList->windows, spans_->byName.at(frame));
  }

  [[nodiscard]] detail::FrameSkim choiceFor(const std::string& frame) const {
    const config::Skim& skim = job().skim;
    return {static_cast<std::uint32_t>(spans_->byName.at(frame).first / kCrossingsOfOrbit),
            windowsOf(frame),
            skim.marginBack,
            skim.marginForward,
            skim.driftSpeed.value_or(0),
            skim.timeOffset.value_or(0),
            skim.maxEta,
            skim.maxVertexZ};
  }

  std::optional<FrameSpans> spans_;
  std::size_t leftUnselected_ = 0;
  config::Path draft_;
  SkimCounts kept_;
  std::vector<Window> windows_;  ///< Those that the frames have taken.
  // For an audit.
  std::vector<std::uint64_t> hashes_;
  FrameCheck* hasher_ = nullptr;
  // For the sequel.
  config::Job nextJob_;
  PlannedFile nextFile_;
};

}  // namespace

std::unique_ptr<FileTask> skimTask(const TaskSetup& setup) { return std::make_unique<SkimTask>(setup); }

}  // namespace tpczip::jobs
