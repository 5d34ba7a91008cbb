#include "tasks/ctf_input.hpp"

#include <charconv>

#include "o2/o2_file.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

namespace ctf = detail::ctf;

constexpr std::string_view kEntryPrefix = "tf";

}  // namespace

CtfInput::CtfInput(const config::Job& job, const config::Path& path, unsigned threads)
    : job_(job), threads_(threads), file_(path) {
  for (std::uint64_t entry = 0; entry < file_.entries(); ++entry)
    frames_.push_back(std::string(kEntryPrefix) + std::to_string(entry));
}

std::uint64_t CtfInput::entryOf(const std::string& name) {
  std::uint64_t entry = 0;
  std::from_chars(name.data() + std::min(name.size(), kEntryPrefix.size()), name.data() + name.size(), entry);
  if (name != std::string(kEntryPrefix) + std::to_string(entry))
    throw Error(ErrorKind::badData, "frame " + name + ": is not an entry of a CTF file");
  return entry;
}

// A frame has under twenty blocks of any length, so small frames are decoded together to keep more threads busy.
std::uint64_t CtfInput::clustersReadAhead() const {
  constexpr std::uint64_t kClustersOfThread = 500'000;
  return std::min(kClustersOfThread * (threads_ - 1), file_.root().size());
}

ctf::Entry CtfInput::checkedEntry(std::uint64_t index) {
  ctf::Entry entry = file_.describe(index);
  detail::within(file_.placeOf(entry.index), [&] {
    if (entry.needsDictionary()) {
      if (job_.dictionary && !usesDictionary()) dictionary_ = ctf::readDictionary(*job_.dictionary);
      checkDictionary(entry.dictionary, usesDictionary() ? &dictionary_ : nullptr, entry.labels.creationTime);
    }
    detail::settleConditions(entry.header, entry.isBlank, {job_.expect.solenoidBz, job_.expect.maxTimeBin});
  });
  return entry;
}

CompressedFrameInfo CtfInput::infoOf(const ctf::Entry& entry) const {
  constexpr std::uint64_t kBytesOfClusterAhead = 20;
  // The payloads as they are read, and as they are made again.
  return {.header = entry.header,
          .scratchBytes = 3 * entry.payloadBytes() + kBytesOfClusterAhead * clustersReadAhead()};
}

CompressedFrameInfo CtfInput::examine(const std::string& name) {
  const std::uint64_t index = entryOf(name);
  return infoOf(examined_.emplace(index, checkedEntry(index)).first->second);
}

void CtfInput::readOnTrial(std::uint64_t index, Slot& slot) {
  decoded_.clear();
  ctf::FrameDecoding trial;
  trial.frame.entry = checkedEntry(index);
  trial.frame.payloads = file_.payloads(trial.frame.entry);
  trial.columns = std::exchange(slot.columns.host(), {});
  decodeFrames(slot.exec, {&trial, 1}, counts(), threads_);
  if (trial.error) std::rethrow_exception(trial.error);
  slot.columns.host() = trial.columns;
  takeO2Columns(slot);
  // The first frame mostly settles the choice, and then need not be decoded again.
  if (!examined_.empty() && examined_.begin()->first == index) decoded_.emplace(index, std::move(trial));
}

void CtfInput::decodeFrom(std::uint64_t first, Slot& slot) {
  std::vector<ctf::FrameDecoding> batch;
  std::uint64_t ahead = 0;
  for (auto next = examined_.find(first); next != examined_.end() && batch.size() < 2 * threads_; ++next) {
    const ctf::Entry& entry = next->second;
    ahead += batch.empty() ? 0 : entry.header.nStoredClusters() + 1;
    if (ahead > clustersReadAhead()) break;
    ctf::FrameDecoding& frame = batch.emplace_back();
    frame.frame.entry = entry;
    try {
      timed(slot.result.seconds.read, [&] { frame.frame.payloads = file_.payloads(entry); });
    } catch (const Error&) {
      if (batch.size() == 1) throw;
      batch.pop_back();  // It fails in its own turn.
      break;
    }
  }
  batch.at(0).columns = std::exchange(slot.columns.host(), {});
  timed(slot.result.seconds.coding, [&] { decodeFrames(slot.exec, batch, counts(), threads_); });
  decoded_.clear();
  for (ctf::FrameDecoding& frame : batch) decoded_.emplace(frame.frame.entry.index, std::move(frame));
}

ctf::CtfFrame CtfInput::labelsOf(const std::string& name) {
  const ctf::Entry& entry = examined_.at(entryOf(name));
  ctf::CtfFrame frame{entry, file_.payloads(entry, ctf::kColumnBlocks), {}};
  frame.triggers = detail::within(file_.placeOf(entry.index), [&] { return triggersOf(frame, counts()); });
  return frame;
}

void CtfInput::read(Slot& slot) {
  const std::uint64_t index = entryOf(slot.result.name);
  slot.ctf = {};
  if (!decoded_.contains(index)) decodeFrom(index, slot);
  ctf::FrameDecoding decoded = std::move(decoded_.extract(index).mapped());
  if (decoded.error) detail::within(file_.placeOf(index), [&] { std::rethrow_exception(decoded.error); });
  slot.ctf = std::move(decoded.frame);
  slot.columns.host() = std::move(decoded.columns);
  takeO2Columns(slot);
}

}  // namespace tpczip::jobs
