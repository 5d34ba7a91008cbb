#pragma once

#include <functional>
#include <string>

namespace tpczip::detail {

/// Marks the time in which the thread that uses HDF5 is within a frame, so that a crash can be laid to that frame.
class FrameVisit {
 public:
  /// An empty name marks nothing. Throws what the watcher throws.
  explicit FrameVisit(const std::string& frame);
  FrameVisit(const FrameVisit&) = delete;
  FrameVisit& operator=(const FrameVisit&) = delete;
  ~FrameVisit();

  /// Gets the frame that is entered, which it may refuse by throwing, and an empty name when that is left.
  using Watcher = std::function<void(const std::string&)>;
  /// For all later visits of this process. An empty one ends the watch.
  static void watchWith(Watcher watcher);

 private:
  bool isWatched_ = false;
};

}  // namespace tpczip::detail
