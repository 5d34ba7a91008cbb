#pragma once

#include <map>

#include "config/job.hpp"
#include "ctf/frame_decoding.hpp"
#include "tasks/slot.hpp"

namespace tpczip::jobs {

/// A CTF file as a command's input. Entry i is the frame tf<i>.
class CtfInput {
 public:
  /// `job` must outlive it.
  CtfInput(const config::Job& job, const config::Path& path, unsigned threads);

  detail::ctf::CtfFile& file() { return file_; }
  [[nodiscard]] const std::vector<std::string>& frames() const { return frames_; }
  /// Empty unless an examined frame needs them.
  [[nodiscard]] const detail::ctf::DictionaryCounts& counts() const { return dictionary_.counts; }
  [[nodiscard]] bool usesDictionary() const { return !dictionary_.path.empty(); }

  /// Checks a frame by its metadata, and against the job and its dictionary.
  CompressedFrameInfo examine(const std::string& name);
  /// Takes the examined frames in their order, of which some may be left out.
  void read(Slot& slot);

  /// These two take any entry, examined or not, before the first `read`.
  CompressedFrameInfo describe(std::uint64_t index) { return infoOf(checkedEntry(index)); }
  void readOnTrial(std::uint64_t index, Slot& slot);

  /// An examined frame with its labels and triggers alone.
  detail::ctf::CtfFrame labelsOf(const std::string& name);

  /// Throws unless `name` is one of tf<i>.
  static std::uint64_t entryOf(const std::string& name);

 private:
  [[nodiscard]] std::uint64_t clustersReadAhead() const;
  detail::ctf::Entry checkedEntry(std::uint64_t index);
  [[nodiscard]] CompressedFrameInfo infoOf(const detail::ctf::Entry& entry) const;
  void decodeFrom(std::uint64_t first, Slot& slot);

  const config::Job& job_;
  unsigned threads_;
  detail::ctf::CtfFile file_;
  std::vector<std::string> frames_;
  detail::ctf::Dictionary dictionary_;
  std::map<std::uint64_t, detail::ctf::Entry> examined_;
  std::map<std::uint64_t, detail::ctf::FrameDecoding> decoded_;
};

}  // namespace tpczip::jobs
