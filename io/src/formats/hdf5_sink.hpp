#pragma once

#include "ctf/frame_notes.hpp"
#include "formats/formats.hpp"
#include "layout/writer_state.hpp"
#include "tpczip/file_writer.hpp"

namespace tpczip::detail {

/// A cluster file or a compressed file, or a part of one.
class Hdf5Sink : public FrameSink {
 public:
  Hdf5Sink(std::filesystem::path path, FileKind kind, SinkOptions options, const FileReader* origin = nullptr);

  std::vector<std::string> accept(std::vector<std::string> names) override;
  void begin() override { writer(); }
  void pack(FrameData& frame) override;
  void write(FrameData& frame) override;
  double takeCodingSeconds() override { return writer().takeDeflateSeconds(); }
  void copyFromPart(FrameSource& part, const std::string& name) override;
  SinkResult commit(const SinkEnding& ending) override;

 protected:
  WriterState& file() { return *writer().state_; }
  /// The two halves of `commit`. After the first, `file` starts a new file.
  std::unique_ptr<WriterState> finishFile(const SinkEnding& ending);
  SinkResult giveName(WriterState& finished) const;

  std::filesystem::path path_;
  FileKind kind_;
  SinkOptions options_;
  std::size_t accepted_ = 0;  ///< The number of frames.

 private:
  FileWriter& writer();
  /// Whether the frame needs no group, since the output takes the origin's rest, which has it.
  bool leavesInRest(const std::string& name, Encoding encoding);
  void writeMoreColumn(const std::string& frame, const Array& column);
  void writeRecordOfSkim(const std::string& settings, const std::vector<Window>& windows);

  const FileReader* origin_;
  std::optional<FileWriter> writer_;
  std::optional<ctf::FrameNotes> notesOfOrigin_;
  bool hasLeftFrames_ = false;
};

}  // namespace tpczip::detail
