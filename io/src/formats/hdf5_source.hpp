#pragma once

#include "ctf/archive.hpp"
#include "formats/formats.hpp"
#include "layout/reader_state.hpp"

namespace tpczip::detail {

/// A cluster file or a compressed file.
class Hdf5Source : public Source {
 public:
  Hdf5Source(const std::filesystem::path& path, const SourceOptions& options);

  [[nodiscard]] std::vector<std::filesystem::path> linkedFiles() const override { return reader_.linkedFiles(); }
  bool mayHaveLinks(const std::optional<std::string>& frame) override;
  ClusterFrameInfo clusterInfo(const std::string& name) override;
  CompressedFrameInfo compressedInfo(const std::string& name) override;
  void read(FrameData& frame) override { readInto(frame, nullptr); }
  Unpacking readPacked(FrameData& frame) override;
  double takeCodingSeconds() override { return reader_.takeInflateSeconds(); }

  FrameOutline outlineOf(const std::string& frame) override;
  FrameLayout layoutOf(FrameData& frame) override;
  bool restoresOriginal() override { return archive().original().has_value(); }
  std::optional<RestorationInfo> restoration() override;

  Array column(const std::string& frame, const std::string& path) override;
  std::vector<Array> attributesOfRoot() override;
  FrameContents contentsOf(const std::string& frame) override;
  std::vector<Array> ownColumns(const std::string& frame) override;
  std::vector<Array> triggers(const std::string& frame) override;

  void checkRoot() override { file().checkCarriedByRoot(); }
  void checkCarried(const std::string& frame, FileKind output) override;
  std::vector<Error> dropDamageOfRoot(FileKind output) override;
  void refuseLosses() override { file().context.settleLosses(true); }

  std::unique_ptr<FrameSink> createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                            const SinkOptions& options) override;
  std::unique_ptr<FrameCheck> createCheck(Hdf5Source& copy, const CheckOptions& options) override;
  ctf::CtfFile* ctfFile() override;
  KnownLabels knownLabelsOf(const std::string& frame) override;

  ReaderState& file() { return *reader_.state_; }
  ctf::Archive archive() { return ctf::Archive(file()); }

 private:
  /// Of a frame that lies in the rest.
  ctf::Entry entryOf(const std::string& frame);
  template <class Stored>
  auto examine(const std::string& name);
  void readInto(FrameData& frame, Unpacking* later);

  FileReader reader_;
  std::optional<ctf::CtfFile> ctfFile_;
  std::shared_ptr<StoredFrame> lastExamined_;  ///< Several steps in turn ask about the same frame.
};

}  // namespace tpczip::detail
