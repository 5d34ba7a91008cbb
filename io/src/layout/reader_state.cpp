#include "layout/reader_state.hpp"

#include "ctf/frames_in_rest.hpp"
#include "layout/frame_header.hpp"

namespace tpczip::detail {

std::shared_ptr<StoredFrame> ReaderState::keepOpen(const std::string& name) {
  return withAnyFrame(name, [&](const StoredFrame& frame) {
    return frame.columnsWithin(fileNameOf(file)) ? openFrames_.at(name).lock() : nullptr;
  });
}

ctf::FramesInRest& ReaderState::framesInRest() {
  if (!framesInRest_) framesInRest_ = std::make_shared<ctf::FramesInRest>(*this);
  return *framesInRest_;
}

Group ReaderState::openFrame(const std::string& name) {
  return root.isInRest(name) ? Group(openMember(framesInRest().open(name).group, ".")) : root.openFrame(name);
}

void ReaderState::readFromRest(const ExecSpace& exec, const std::string& name, HostCompressedFrame& columns) {
  framesInRest().read(exec, name, columns);
}

std::shared_ptr<StoredFrame> ReaderState::openInRest(const std::string& name) {
  const CompressedFrameInfo info = framesInRest().open(name).info;
  return std::make_shared<StoredCompressedFrame>(openFrame(name), info);
}

void ReaderState::checkCarried(const std::string& frame) {
  if (root.kind == FileKind::clusters || checkedFrames_.contains(frame)) return;
  withAnyFrame(frame, [&](StoredFrame& stored) { stored.carried(root.kind).check(context); });
  checkedFrames_.insert(frame);
}

void ReaderState::checkCarriedByRoot() {
  const QuietHdf5 quiet;
  if (!rootIsChecked_) within(context.path(), [&] { root.carried.check(context); });
  rootIsChecked_ = true;
}

void ReaderState::checkOwnColumns(const std::string& frame) {
  withAnyFrame(frame, [&](const StoredFrame& stored) {
    for (const OwnMember& member : stored.ownColumns().members) {
      if (member.object.isDataset()) within(member.path, [&] { return OwnValues(member, context).bytesOfCluster(); });
    }
  });
}

std::optional<std::string> ReaderState::valuesPerClusterIn(StoredFrame& frame, std::uint64_t clusters) const {
  return UnmovedValues::ofFrame(frame.carried(root.kind), frame.ownColumns(), context).find(clusters);
}

std::optional<std::string> ReaderState::valuesPerClusterInRoot(std::uint64_t clusters) {
  if (!unmovedInRoot_) {
    unmovedInRoot_ = UnmovedValues::ofRoot(root.carried, context);
    if (!unmovedInRoot_->empty()) perClusterOfFile_ = unmovedInRoot_->find(countClusters());
  }
  return perClusterOfFile_ ? perClusterOfFile_ : unmovedInRoot_->find(clusters);
}

std::uint64_t ReaderState::countClusters() {
  std::uint64_t clusters = 0;
  for (const std::string& frame : root.frames) {
    context.poll();
    try {
      clusters += withAnyFrame(frame, [](const auto& stored) { return stored.clusters(); });
    } catch (const Error&) {
      continue;  // It fails in its own turn.
    }
  }
  return clusters;
}

Inventory ReaderState::inventory(const std::optional<std::string>& frame) {
  constexpr auto kPurpose = Inventory::Purpose::comparison;
  if (frame) {
    return withAnyFrame(*frame, [&](StoredFrame& stored) {
      Carried carried = stored.carried(root.kind);
      // A decompressed file serves as its own archive's original.
      std::erase_if(carried.attributes, isRecordOfLoss);
      return carried.inventory(kPurpose, context);
    });
  }
  const QuietHdf5 quiet;
  return within(context.path(), [&] { return root.carried.inventory(kPurpose, context); });
}

}  // namespace tpczip::detail
