#pragma once

#include "formats/formats.hpp"
#include "layout/writer_state.hpp"
#include "tpczip/file_writer.hpp"

namespace tpczip::detail {

/// A cluster file or a compressed file, or a part of one.
class Hdf5Sink : public FrameSink {
 public:
  Hdf5Sink(std::filesystem::path path, FileKind kind, SinkOptions options, const FileReader* origin = nullptr);

  void begin() override { writer(); }
  void pack(FrameData& frame) override;
  void write(FrameData& frame) override;
  double takeCodingSeconds() override { return writer().takeDeflateSeconds(); }
  void copyFromPart(FrameSource& part, const std::string& name) override;
  SinkResult commit(const SinkEnding& ending) override;

 protected:
  WriterState& file() { return *writer().state_; }

  std::filesystem::path path_;
  FileKind kind_;
  SinkOptions options_;

 private:
  FileWriter& writer();
  void writeMoreColumn(const std::string& frame, const Array& column);

  const FileReader* origin_;
  std::optional<FileWriter> writer_;
};

}  // namespace tpczip::detail
