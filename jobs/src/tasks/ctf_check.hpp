#pragma once

#include "ctf/archive.hpp"
#include "tasks/file_task.hpp"

namespace tpczip::jobs {

/// What `verify` does beyond the clusters for an archive of a CTF file: all that `export` would, but for the writing.
/// With an original, it compares each byte.
class CtfCheck {
 public:
  /// `setup` and `input` must outlive it.
  CtfCheck(const TaskSetup& setup, const FileReader& input);

  /// Whether `input` has something of a CTF file, or is to be compared with one.
  static bool applies(const TaskSetup& setup, const FileReader& input);

  /// The frames of the original. Null without one.
  [[nodiscard]] const std::vector<std::string>* originalFrames() const {
    return original_ ? &original_->frames() : nullptr;
  }

  void read(Slot& slot) const;
  /// On the kernels' thread, after the columns were unpacked.
  void code(Slot& slot) const;
  void compare(const Slot& slot);
  /// With `coversOriginal`, the job selects all frames of an original, so the archive must be able to restore it.
  void finish(bool coversOriginal);

 private:
  [[noreturn]] void failAgainst(const std::string& place, const std::string& cause) const;

  TaskSetup setup_;
  const FileReader& input_;
  detail::ctf::DictionaryCounts dictionary_;
  std::optional<CtfInput> original_;
};

}  // namespace tpczip::jobs
