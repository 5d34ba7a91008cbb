#include "batch/work_queue.hpp"

#include <numeric>

namespace tpczip::jobs {

WorkQueue::WorkQueue(const std::vector<PlannedFile>& files, unsigned ranks)
    : files_(files),
      order_(largestFirst(files)),
      rankHasBegun_(ranks),
      next_(std::min<std::size_t>(ranks, files.size())) {
  if (ranks == 1) std::iota(order_.begin(), order_.end(), 0);
}

std::optional<PlannedFile> WorkQueue::take(unsigned rank, Demand demand) {
  // Each rank's first file is set aside, so that a quick starter cannot take them all.
  const bool isFirst = !rankHasBegun_[rank];
  rankHasBegun_[rank] = true;
  if (isFirst && rank < order_.size()) return files_[order_[rank]];
  const std::size_t left = steps_.size() + order_.size() - next_;
  if (left < (demand == Demand::idle ? 1 : rankHasBegun_.size())) return std::nullopt;
  if (steps_.empty()) return files_[order_[next_++]];
  PlannedFile step = std::move(steps_.front());
  steps_.pop_front();
  return step;
}

std::optional<FileResult> WorkQueue::settle(FileResult result) {
  const std::size_t index = result.index;
  PlannedFile step = files_.at(index);
  step.o2Variant = result.o2Variant;
  if (!result.parts.empty()) {
    cut_[index] = {result.parts.size(), result.parts.size(), std::nullopt};
    step.step = Step::part;
    for (Part& part : result.parts) steps_.emplace_back(step).part = std::move(part);
    return std::nullopt;
  }
  if (result.step != Step::part) return result;
  CutFile& file = cut_.at(index);
  if (result.status == FileStatus::failed && !file.failure) {
    file.failure = std::move(result);
    file.partsLeft -= std::erase_if(steps_, [&](const PlannedFile& other) { return other.index == index; });
  }
  if (--file.partsLeft != 0) return std::nullopt;
  step.step = Step::join;
  if (!file.failure) steps_.push_front(std::move(step));
  return file.failure;
}

std::optional<double> WorkQueue::shareOfParts(std::size_t file) const {
  const auto found = cut_.find(file);
  if (found == cut_.end()) return std::nullopt;
  return 1 - static_cast<double>(found->second.partsLeft) / static_cast<double>(found->second.parts);
}

}  // namespace tpczip::jobs
