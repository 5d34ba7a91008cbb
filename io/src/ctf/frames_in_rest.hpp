#pragma once

#include <deque>
#include <string>

#include "ctf/archive.hpp"
#include "ctf/frame_notes.hpp"
#include "hdf5/handle.hpp"

namespace tpczip::detail::ctf {

/// An archive's CTF file, of which the bytes that are cut out cannot be read. Its errors do not name the archive.
RootFile rootFileInRest(ReaderState& input);

/// The frames of an archive that have no group in the file, since they lie in its rest as O2 wrote them. Its errors
/// name neither the file nor the frame.
class FramesInRest {
 public:
  /// `input` must outlive it.
  explicit FramesInRest(ReaderState& input);

  struct Frame {
    Entry entry;
    CompressedFrameInfo info;
    /// It lies in memory, and has all that the frame's group would have in the file, but for the columns and the
    /// recipe. So all that carries, compares or shows a frame's metadata treats both kinds alike.
    Handle group;
  };

  /// It is valid until the next call.
  const Frame& open(const std::string& name);
  void read(const ExecSpace& exec, const std::string& name, HostCompressedFrame& columns);

 private:
  IoContext& context_;
  FrameNotes notes_;
  DictionaryCounts dictionary_;
  CtfFile file_;
  std::deque<Frame> recent_;
};

}  // namespace tpczip::detail::ctf
