#pragma once

#include <cstdint>
#include <vector>

#include "ctf/ctf_file.hpp"
#include "tpczip/frame_info.hpp"

namespace tpczip::detail::ctf {

/// What import has found out about a frame that stays in the rest, beyond what its entry says. Archives hold it as it
/// lies in memory, so its layout is frozen.
struct FrameNote {
  static constexpr std::uint32_t kHasDigest = 1;
  static constexpr std::uint32_t kHasWitnesses = 2;

  std::uint64_t digest = 0;
  std::uint32_t flags = 0;
  std::uint32_t trackModel = 0;  ///< For an entry that has one.
  /// The next two are for an entry that lacks them. The first has the bits of a float.
  std::uint32_t solenoidBz = 0;
  std::int32_t maxTimeBin = 0;
  std::uint32_t nLostClusters = 0;
  std::uint32_t nClampedClusters = 0;
  std::uint32_t nWitnesses = 0;
  std::uint32_t nOffCentre = 0;
  std::uint32_t nControlWitnesses = 0;
  std::uint32_t nControlOffCentre = 0;

  bool operator==(const FrameNote&) const = default;

  static FrameNote of(const CompressedFrameInfo& frame);
  [[nodiscard]] CompressedFrameInfo infoOf(const Entry& entry) const;
};

/// Notes that hold no more than decoding needs, and so repeat from entry to entry. `notes` has one for each entry.
std::vector<FrameNote> withoutFindings(CtfFile& file, const std::vector<FrameNote>& notes);

/// The notes of the frames that stay in the rest. docs/specs/ctf-format.md has the layout of its words.
class FrameNotes {
 public:
  FrameNotes() = default;
  /// Both have an element for each entry.
  FrameNotes(const std::vector<bool>& stays, const std::vector<FrameNote>& notes);
  explicit FrameNotes(const Words& words);

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] Words words() const;
  /// Null unless the entry stays.
  [[nodiscard]] const FrameNote* find(std::uint64_t entry) const;

 private:
  /// Entries with the same note.
  struct Run {
    std::uint64_t first;
    std::uint64_t end;
    FrameNote note;
  };

  std::vector<Run> runs_;
};

}  // namespace tpczip::detail::ctf
