#include "tpczip/internal/frame_visit.hpp"

#include <utility>

namespace tpczip::detail {
namespace {

FrameVisit::Watcher frameWatcher;
bool isWithinFrame = false;

}  // namespace

FrameVisit::FrameVisit(const std::string& frame) {
  if (!frameWatcher || frame.empty() || isWithinFrame) return;
  frameWatcher(frame);
  isWatched_ = isWithinFrame = true;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a watcher refuses only to enter.
FrameVisit::~FrameVisit() {
  if (!isWatched_) return;
  isWithinFrame = false;
  frameWatcher({});
}

void FrameVisit::watchWith(Watcher watcher) { frameWatcher = std::move(watcher); }

}  // namespace tpczip::detail
