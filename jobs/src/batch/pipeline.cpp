#include "tpczip/jobs/pipeline.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <system_error>
#include <thread>

#include "batch/file_run.hpp"
#include "batch/kernel_queue.hpp"
#include "batch/overlap.hpp"
#include "plan/skim_plan.hpp"
#include "tasks/slot.hpp"
#include "tpczip/internal/frame_visit.hpp"
#include "tpczip/internal/thread_budget.hpp"
#include "tpczip/io.hpp"

namespace tpczip::jobs {
namespace {

/// A further thread that runs kernels, so that several frames are coded at once.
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

bool isCoded(const std::future<void>& coded) {
  return coded.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void waitUntilCoded(const std::future<void>& coded) {
  if (isCoded(coded)) return;
  const detail::Waiting waiting;
  coded.wait();
}

/// Moves frames through the slots, across the ends of files too. All of it runs on the thread that uses HDF5.
class Pipeline {
 public:
  Pipeline(const config::Job& job, const NodeShare& share, const RankDevice& device, Dispatcher& dispatcher,
           KernelQueue& kernels)
      : job_(job),
        share_(share),
        memory_(device.memory),
        capacity_{device.memory.bytes, share.threads, device.gpu.has_value()},
        budget_(share.threads),
        dispatcher_(dispatcher),
        kernels_(kernels) {}

  void run() {
    const detail::ThreadLease lease(budget(), 0, detail::ThreadLease::Borrows::yes);
    while (auto file = nextFile()) {
      throwIfCancelled();
      if (file->isSuspect) watchFramesOf(*file);
      if (!feed(*file, FileRun::Start::early)) feed(*file, FileRun::Start::afterChecks);
      if (file->isSuspect) detail::FrameVisit::watchWith({});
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
    std::size_t queue = 0;
    bool endsFile = false;
  };

  /// On a GPU the kernels' threads only wait, and all of the host's are there to inflate and deflate.
  detail::ThreadBudget* budget() { return capacity_.onGpu ? nullptr : &budget_; }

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

  void startFrames(const std::shared_ptr<FileRun>& file) {
    while (const std::optional<PlannedFrame> frame = file->nextFrame()) {
      makeRoomFor(frame->need, *file);
      throwIfCancelled();
      if (file->hasFailed()) break;
      const detail::FrameVisit visit(frame->name);
      start(file, frame->name);
      if (file->isSuspect()) retireDownTo(0);  // So that a crash on any thread is this frame's.
    }
  }

  /// Gives false if an early start came to nothing.
  bool feed(const PlannedFile& planned, FileRun::Start when) {
    const auto file = std::make_shared<FileRun>(job_, planned, share_, dispatcher_);
    file->open(memory_, std::bind_front(&Pipeline::runTrial, this, std::cref(*file)), when);
    startFrames(file);
    if (file->hasSequel()) {
      retireDownTo(0);
      file->openSequel();
      startFrames(file);
    }
    if (file->mustStartOver()) {
      retireDownTo(0);
      return false;
    }
    framesSeen_ += file->nFrames();
    if (!inFlight_.empty() && inFlight_.back().file == file) {
      inFlight_.back().endsFile = true;
    } else {
      retireDownTo(0);  // Files end in the order in which they began.
      dispatcher_.record(file->close());
    }
    return true;
  }

  /// Buffers only grow, so overlap must fit beside the largest frame since they were last released.
  void makeRoomFor(const MemoryNeed& need, const FileRun& file) {
    // How many files will follow is unknown. The guess grows in steps, so that the queues seldom change.
    const std::uint64_t frames = framesSeen_ == 0 ? file.nFrames() : std::bit_ceil(framesSeen_ + file.nFrames());
    const auto overlapOf = [&](const MemoryNeed& each) { return overlapFor(job_, each, frames, capacity_); };
    largest_ = {std::max(largest_.total, need.total), std::max(largest_.slot, need.slot),
                std::max(largest_.clusters, need.clusters)};
    const bool isHeldBack = overlapOf(need).slots >= 2 * overlapOf(largest_).slots;
    bytesOfSmaller_ = isHeldBack ? bytesOfSmaller_ + need.total : 0;
    // A few small frames between large ones do not pay for new buffers.
    if (isHeldBack && bytesOfSmaller_ >= largest_.total) {
      retireDownTo(0);
      freeSlots_.clear();
      workspaces_.clear();
      largest_ = need;
    }
    adopt(overlapOf(largest_));
    retireDownTo(workspaces_.size() > overlap_.coded ? 0 : overlap_.slots - 1);
    while (workspaces_.size() > overlap_.coded) workspaces_.pop_back();
    while (freeSlots_.size() + inFlight_.size() > overlap_.slots) freeSlots_.pop_back();
  }

  [[nodiscard]] unsigned threadsOfQueue() const {
    return capacity_.onGpu ? 1 : static_cast<unsigned>(capacity_.threads / overlap_.coded);
  }

  void adopt(const Overlap& overlap) {
    const unsigned threadsBefore = threadsOfQueue();
    overlap_ = overlap;
    try {
      while (otherThreads_.size() + 1 < overlap_.coded) otherThreads_.emplace_back();
    } catch (const std::system_error&) {
      overlap_.coded = otherThreads_.size() + 1;
    }
    if (threadsOfQueue() != threadsBefore) instances_.clear();
    // For small frames this thread's work is mostly HDF5's. For large ones it mostly waits for the disk, and would
    // keep a whole team waiting too.
    if (detail::ThreadLease* lease = detail::ThreadLease::current()) lease->resize(threadsOfQueue() == 1 ? 1 : 0);
  }

  /// A free one.
  Slot& slotFor(std::size_t queue) {
    if (freeSlots_.empty()) freeSlots_.push_back(std::make_unique<Slot>());
    Slot& slot = *freeSlots_.back();
    slot.packsWithKernels = overlap_.packsWithKernels;
    if (capacity_.onGpu) return slot;
    while (overlap_.coded > 1 && instances_.size() <= queue)
      instances_.push_back(instanceWithThreads(threadsOfQueue()));
    slot.exec = slot.host.exec = overlap_.coded > 1 ? instances_[queue] : ExecSpace();
    return slot;
  }

  /// They take turns, but one with less to do goes first: frames differ in size, and cores in speed.
  [[nodiscard]] std::size_t nextQueue() const {
    std::vector<std::size_t> loads(overlap_.coded);
    for (const FrameInFlight& frame : inFlight_) {
      if (frame.queue < loads.size() && !isCoded(frame.coded)) ++loads[frame.queue];
    }
    const std::size_t inTurn = nStarted_ % overlap_.coded;
    const auto least = std::ranges::min_element(loads);
    return loads[inTurn] == *least ? inTurn : static_cast<std::size_t>(least - loads.begin());
  }

  std::future<void> submit(std::size_t queue, unsigned threads, std::function<void(Workspace&)> work) {
    KernelQueue& kernels = queue == 0 ? kernels_ : otherThreads_[queue - 1].queue();
    return kernels.submit([this, work = std::move(work), queue, threads, workspace = &workspaceAt(queue)] {
      const detail::ThreadLease lease(budget(), threads);
      if (queue != 0) prepareForKernels(share_.cpus, threads);
      work(*workspace);
    });
  }

  void runTrial(const FileRun& file, const MemoryNeed& need, const std::function<void(Slot&)>& read,
                const std::function<void(Slot&, Workspace&)>& code) {
    makeRoomFor(need, file);
    // Nothing else starts before the trial ends.
    const bool takesAll = inFlight_.empty() && !capacity_.onGpu;
    const std::size_t queue = takesAll ? 0 : nextQueue();
    Slot& slot = slotFor(queue);
    if (takesAll) slot.exec = slot.host.exec = ExecSpace();
    read(slot);
    std::future<void> coded = submit(queue, takesAll ? capacity_.threads : threadsOfQueue(),
                                     [&](Workspace& workspace) { code(slot, workspace); });
    waitUntilCoded(coded);
    slot.waitForCopies();
    slot.columns.release();  // The input may keep them for the frame's own turn.
    coded.get();
  }

  void start(const std::shared_ptr<FileRun>& file, const std::string& name) {
    const std::size_t queue = nextQueue();
    Slot* slot = &slotFor(queue);
    file->read(name, *slot);
    slot->result.queue = static_cast<unsigned>(queue);
    // No shared pointer goes to a thread of the kernels, which must never be the one to close a file.
    std::future<void> coded = submit(queue, threadsOfQueue(),
                                     [run = file.get(), slot](Workspace& workspace) { run->code(*slot, workspace); });
    ++nStarted_;
    inFlight_.push_back({file, std::move(freeSlots_.back()), std::move(coded), queue});
    freeSlots_.pop_back();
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
      waitUntilCoded(oldest.coded);
      oldest.file->write(*oldest.slot, oldest.coded);
      oldest.slot->host.release();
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
  Capacity capacity_;
  detail::ThreadBudget budget_;
  Dispatcher& dispatcher_;
  KernelQueue& kernels_;  ///< The first queue, which the thread that started Kokkos serves.
  std::deque<KernelThread> otherThreads_;
  std::deque<Workspace> workspaces_;  ///< One for each queue that has been used.
  std::vector<ExecSpace> instances_;  ///< Likewise, if several queues divide a CPU.
  MemoryNeed largest_;
  std::uint64_t bytesOfSmaller_ = 0;  ///< The needs of the latest frames that `largest_` has held back.
  std::uint64_t framesSeen_ = 0;      ///< Of the files before the current one.
  Overlap overlap_;
  std::size_t nStarted_ = 0;
  std::vector<std::unique_ptr<Slot>> freeSlots_;
  std::deque<FrameInFlight> inFlight_;
};

}  // namespace

void runPipeline(const config::Job& job, const NodeShare& share, const RankDevice& device, Dispatcher& dispatcher) {
  if (job.task == config::Task::skim && !job.windowList)
    return runPipeline(withWindows(job), share, device, dispatcher);
  KernelQueue kernels;
  Pipeline pipeline(job, share, device, dispatcher, kernels);
  std::exception_ptr fault;
  std::jthread files([&] {
    pthread_setname_np(pthread_self(), "tpczip-files");  // The perf suite and `top -H` show its share of the work.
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
