#include "ctf/writing/other_detectors.hpp"

#include <algorithm>

#include "ctf/own_texts.hpp"

namespace tpczip::detail::ctf {
namespace {

bool isOfOtherDetector(const std::string& branch) {
  const std::string detector = detectorOfBranch(branch);
  return !detector.empty() && detector != "TPC";
}

}  // namespace

OtherDetectors::OtherDetectors(CtfFile* file) : file_(file) {
  if (file != nullptr) branches_ = file->tree().filledBranches();
  std::erase_if(branches_, std::not_fn(isOfOtherDetector));
}

std::set<std::string> OtherDetectors::names() const {
  std::set<std::string> names;
  for (const std::string& branch : branches_) names.insert(printable(detectorOfBranch(branch)));
  return names;
}

void OtherDetectors::addBranchesTo(TreeShape& shape) const {
  if (branches_.empty()) return;
  within(file_->path(), [&] {
    addBranchesOfFile(file_->root(), *file_->root().find("ctf"), isOfOtherDetector, shape);
    std::vector<std::string> filled;
    for (const BranchShape& branch : shape.branches) {
      if (branch.isFilled) filled.push_back(branch.name);
    }
    std::ranges::sort(filled);
    if (filled != branches_) failFile("is damaged: the other detectors' branches do not agree with their baskets");
  });
}

std::vector<std::string> OtherDetectors::leftOutOf(const TreeShape& shape) const {
  if (file_ == nullptr) return {};
  std::set<std::string> leftOut;
  for (const std::string& branch : file_->tree().filledBranches()) leftOut.insert("the branch " + printable(branch));
  leftOut.erase("the branch TPC_wrapper.mMetadata[" + std::to_string(kColumnBlocks) + "]");
  for (const BranchShape& branch : shape.branches) leftOut.erase("the branch " + printable(branch.name));
  for (const Key& key : file_->root().objects()) {
    if (key.name != "ctf" && !isOwnText(key)) leftOut.insert("the object " + printable(key.name));
  }
  return {leftOut.begin(), leftOut.end()};
}

void OtherDetectors::forEachBranch(const std::string& frame, const Visit& visit) const {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 20;
  if (branches_.empty()) return;
  const std::uint64_t entry = entryOfFrame(frame);
  std::vector<std::uint8_t> piece;
  for (const std::string& name : branches_) {
    const auto withBranch = [&](const auto& work) {
      return within(file_->placeOf(entry), [&] { return file_->tree().with(name, work); });
    };
    const std::uint64_t bytes = withBranch([&](Branch& branch) { return branch.locate(entry).size; });
    visit(name, bytes, [&](const TakeBytes& take) {
      for (std::uint64_t done = 0; done < bytes; done += piece.size()) {
        piece.resize(std::min(kPieceBytes, bytes - done));
        withBranch([&](Branch& branch) { branch.read(entry, done, piece.data(), piece.size()); });
        take(piece);
      }
    });
  }
}

}  // namespace tpczip::detail::ctf
