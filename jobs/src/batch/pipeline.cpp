#include "tpczip/jobs/pipeline.hpp"

#include <algorithm>
#include <deque>
#include <exception>
#include <functional>
#include <thread>

#include "batch/file_run.hpp"
#include "batch/kernel_queue.hpp"
#include "batch/overlap.hpp"
#include "tasks/slot.hpp"
#include "tpczip/internal/frame_visit.hpp"
#include "tpczip/io.hpp"

namespace tpczip::jobs {
namespace {

/// A further thread that runs kernels, for a GPU that codes several frames at once.
class KernelThread {
 public:
  KernelThread() = default;
  KernelThread(const KernelThread&) = delete;
  KernelThread& operator=(const KernelThread&) = delete;
  ~KernelThread() { queue_.close(); }

  KernelQueue& queue() { return queue_; }

 private:
  KernelQueue queue_;
  std::jthread thread_{[this] { queue_.serve(); }};
};

/// Moves frames through the slots, across the ends of files too. All of it runs on the thread that uses HDF5.
class Pipeline {
 public:
  Pipeline(const config::Job& job, const NodeShare& share, const RankDevice& device, Dispatcher& dispatcher,
           KernelQueue& kernels)
      : job_(job),
        share_(share),
        memory_(device.memory),
        onGpu_(device.gpu.has_value()),
        dispatcher_(dispatcher),
        kernels_(kernels) {}

  void run() {
    while (auto file = nextFile()) {
      throwIfCancelled();
      if (file->isSuspect) watchFramesOf(*file);
      const auto run = std::make_shared<FileRun>(job_, std::move(*file), share_, dispatcher_);
      feed(run);
      if (run->isSuspect()) detail::FrameVisit::watchWith({});
    }
  }

  /// After `run` has thrown. The slots and the files must outlive their kernels.
  void waitForKernels() {
    for (const FrameInFlight& frame : inFlight_) {
      if (frame.coded.valid()) frame.coded.wait();
    }
  }

 private:
  struct FrameInFlight {
    std::shared_ptr<FileRun> file;
    std::unique_ptr<Slot> slot;
    std::future<void> coded;
    bool endsFile = false;
  };

  void throwIfCancelled() {
    if (dispatcher_.isCancelled()) throw Cancelled();
  }

  /// A suspect is alone in its worker, so each frame that is entered is one of its own.
  void watchFramesOf(const PlannedFile& file) {
    detail::FrameVisit::watchWith([this, name = file.name(), fatal = file.fatalFrames](const std::string& frame) {
      if (fatal.contains(frame)) throw Error(ErrorKind::badData, placeOf(name, frame) + ": " + fatal.at(frame));
      frame.empty() ? dispatcher_.leaveFrame() : dispatcher_.enterFrame(frame);
    });
  }

  std::optional<PlannedFile> nextFile() {
    retireDownTo(overlap_.slots - 1);
    if (!inFlight_.empty()) {
      if (auto file = dispatcher_.take(Demand::readAhead)) return file;
      retireDownTo(0);
    }
    return dispatcher_.take(Demand::idle);
  }

  void feed(const std::shared_ptr<FileRun>& file) {
    for (const PlannedFrame& frame : file->open(memory_, std::bind_front(&Pipeline::runTrial, this))) {
      makeRoomFor(frame.need);
      throwIfCancelled();
      if (file->hasFailed()) break;
      const detail::FrameVisit visit(frame.name);
      start(file, frame.name);
      if (file->isSuspect()) retireDownTo(0);  // So that a crash on any thread is this frame's.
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
    const auto overlapOf = [&](const MemoryNeed& each) { return overlapFor(job_, each, memory_.bytes, onGpu_); };
    largest_ = {std::max(largest_.total, need.total), std::max(largest_.slot, need.slot)};
    if (overlapOf(need).slots >= 2 * overlapOf(largest_).slots) {
      retireDownTo(0);
      freeSlots_.clear();
      workspaces_.clear();
      largest_ = need;
    }
    overlap_ = overlapOf(largest_);
    retireDownTo(workspaces_.size() > overlap_.coded ? 0 : overlap_.slots - 1);
    while (workspaces_.size() > overlap_.coded) workspaces_.pop_back();
    while (freeSlots_.size() + inFlight_.size() > overlap_.slots) freeSlots_.pop_back();
  }

  void runTrial(const MemoryNeed& need, const std::function<void(Slot&)>& read,
                const std::function<void(Slot&, Workspace&)>& code) {
    makeRoomFor(need);
    if (freeSlots_.empty()) freeSlots_.push_back(std::make_unique<Slot>());
    Slot& slot = *freeSlots_.back();
    read(slot);
    std::future<void> coded = kernels_.submit([&, workspace = &workspaceAt(0)] { code(slot, *workspace); });
    coded.wait();
    slot.waitForCopies();
    slot.columns.release();  // The input may keep them for the frame's own turn.
    coded.get();
  }

  void start(const std::shared_ptr<FileRun>& file, const std::string& name) {
    if (freeSlots_.empty()) freeSlots_.push_back(std::make_unique<Slot>());
    Slot* slot = freeSlots_.back().get();
    if (!file->read(name, *slot)) return;
    const std::size_t queue = nStarted_++ % overlap_.coded;
    slot->result.queue = static_cast<unsigned>(queue);
    // No shared pointer goes to a thread of the kernels, which must never be the one to close a file.
    std::future<void> coded = queueAt(queue).submit(
        [run = file.get(), slot, workspace = &workspaceAt(queue)] { run->code(*slot, *workspace); });
    inFlight_.push_back({file, std::move(freeSlots_.back()), std::move(coded)});
    freeSlots_.pop_back();
  }

  KernelQueue& queueAt(std::size_t queue) {
    while (otherThreads_.size() < queue) otherThreads_.emplace_back();
    return queue == 0 ? kernels_ : otherThreads_[queue - 1].queue();
  }

  Workspace& workspaceAt(std::size_t queue) {
    while (workspaces_.size() <= queue) {
      Workspace& workspace = workspaces_.emplace_back(job_.execution.kernels);
      if (job_.report) workspace.enableTiming();
    }
    return workspaces_[queue];
  }

  void retireDownTo(std::size_t frames) {
    for (; inFlight_.size() > frames; inFlight_.pop_front()) {
      FrameInFlight& oldest = inFlight_.front();
      oldest.file->write(*oldest.slot, oldest.coded);
      freeSlots_.push_back(std::move(oldest.slot));
      if (oldest.endsFile) {
        dispatcher_.record(oldest.file->close());
      } else {
        dispatcher_.note({oldest.file->index(), oldest.file->shareDone()});
      }
    }
  }

  const config::Job& job_;
  const NodeShare& share_;
  const MemoryLimit& memory_;
  bool onGpu_;
  Dispatcher& dispatcher_;
  KernelQueue& kernels_;  ///< The first queue, which the thread that started Kokkos serves.
  std::deque<KernelThread> otherThreads_;
  std::deque<Workspace> workspaces_;  ///< One for each queue that has been used.
  MemoryNeed largest_;
  Overlap overlap_;
  std::size_t nStarted_ = 0;
  std::vector<std::unique_ptr<Slot>> freeSlots_;
  std::deque<FrameInFlight> inFlight_;
};

}  // namespace

void runPipeline(const config::Job& job, const NodeShare& share, const RankDevice& device, Dispatcher& dispatcher) {
  KernelQueue kernels;
  Pipeline pipeline(job, share, device, dispatcher, kernels);
  std::exception_ptr fault;
  std::jthread files([&] {
    stayOn(share.cpus);  // OpenMP may have bound the thread that started this one to a single core.
    try {
      pipeline.run();
    } catch (...) {
      fault = std::current_exception();
      pipeline.waitForKernels();
    }
    kernels.close();
  });
  kernels.serve();
  files.join();
  if (fault) std::rethrow_exception(fault);
}

}  // namespace tpczip::jobs
