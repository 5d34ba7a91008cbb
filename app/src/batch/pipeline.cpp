#include "batch/pipeline.hpp"

#include <algorithm>
#include <deque>

#include <thread>
#include "batch/file_run.hpp"
#include "batch/kernel_queue.hpp"

namespace tpczip::app {
namespace {

/// Two slots are enough: while one is coded, the other is written and then filled again.
constexpr std::size_t kSlotsWithOverlap = 2;

/// Moves frames through the slots, across the ends of files too. All of it runs on the thread that uses HDF5.
class Pipeline {
 public:
  Pipeline(const config::Job& job, const NodeShare& share, const MemoryLimit& memory, Dispatcher& dispatcher,
           KernelQueue& kernels)
      : job_(job), share_(share), memory_(memory), dispatcher_(dispatcher), kernels_(kernels) {
    releaseBuffers();
  }

  void run() {
    while (auto file = nextFile()) feed(std::make_shared<FileRun>(job_, std::move(*file), share_));
  }

 private:
  struct FrameInFlight {
    std::shared_ptr<FileRun> file;
    std::unique_ptr<Slot> slot;
    std::future<void> coded;
    bool endsFile = false;
  };

  std::optional<PlannedFile> nextFile() {
    retireDownTo(slotsAllowed_ - 1);
    if (!inFlight_.empty()) {
      if (auto file = dispatcher_.take(false)) return file;
      retireDownTo(0);
    }
    return dispatcher_.take(true);
  }

  void feed(const std::shared_ptr<FileRun>& file) {
    for (const PlannedFrame& frame : file->open(memory_)) {
      makeRoomFor(frame.need);
      if (file->hasFailed()) break;
      start(file, frame.name);
    }
    file->finishRecord();
    if (!inFlight_.empty() && inFlight_.back().file == file) {
      inFlight_.back().endsFile = true;
    } else {
      retireDownTo(0);  // Files end in the order in which they began.
      dispatcher_.record(file->close());
    }
  }

  /// Buffers only grow, so overlap must fit beside the largest frame since they were last released.
  void makeRoomFor(const MemoryNeed& need) {
    const auto fitsTwice = [&](const MemoryNeed& each) { return each.total + each.slot <= memory_.bytes; };
    const auto grown = [&] {
      return MemoryNeed{std::max(largest_.total, need.total), std::max(largest_.slot, need.slot)};
    };
    if (!fitsTwice(grown()) && fitsTwice(need)) releaseBuffers();
    largest_ = grown();
    slotsAllowed_ = job_.execution.overlap && fitsTwice(largest_) ? kSlotsWithOverlap : 1;
    retireDownTo(slotsAllowed_ - 1);
    if (freeSlots_.size() > slotsAllowed_) freeSlots_.resize(slotsAllowed_);
  }

  void releaseBuffers() {
    retireDownTo(0);
    freeSlots_.clear();
    largest_ = {};
    workspace_ = Workspace(job_.execution.kernels);
    if (job_.report) workspace_.enableTiming();
  }

  void start(const std::shared_ptr<FileRun>& file, const std::string& name) {
    if (freeSlots_.empty()) freeSlots_.push_back(std::make_unique<Slot>());
    Slot* slot = freeSlots_.back().get();
    if (!file->read(name, *slot)) return;
    // No shared pointer goes to the kernels' thread, which must never be the one to close a file.
    std::future<void> coded = kernels_.submit([this, run = file.get(), slot] { run->code(*slot, workspace_); });
    inFlight_.push_back({file, std::move(freeSlots_.back()), std::move(coded)});
    freeSlots_.pop_back();
  }

  void retireDownTo(std::size_t frames) {
    for (; inFlight_.size() > frames; inFlight_.pop_front()) {
      FrameInFlight& oldest = inFlight_.front();
      oldest.file->write(*oldest.slot, oldest.coded);
      freeSlots_.push_back(std::move(oldest.slot));
      if (oldest.endsFile) {
        dispatcher_.record(oldest.file->close());
      } else {
        dispatcher_.noteProgress(oldest.file->index(), oldest.file->shareDone());
      }
    }
  }

  const config::Job& job_;
  const NodeShare& share_;
  const MemoryLimit& memory_;
  Dispatcher& dispatcher_;
  KernelQueue& kernels_;
  Workspace workspace_;
  MemoryNeed largest_;
  std::size_t slotsAllowed_ = 1;
  std::vector<std::unique_ptr<Slot>> freeSlots_;
  std::deque<FrameInFlight> inFlight_;
};

}  // namespace

void runPipeline(const config::Job& job, const NodeShare& share, const MemoryLimit& memory, Dispatcher& dispatcher) {
  KernelQueue kernels;
  Pipeline pipeline(job, share, memory, dispatcher, kernels);
  const std::jthread files([&] {
    stayOn(share.cpus);  // OpenMP may have bound the thread that started this one to a single core.
    try {
      pipeline.run();
    } catch (...) {
      dispatcher.giveUp();
    }
    kernels.close();
  });
  kernels.serve();
}

}  // namespace tpczip::app
