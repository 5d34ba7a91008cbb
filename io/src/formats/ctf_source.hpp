#pragma once

#include <map>
#include <set>

#include "ctf/frame_decoding.hpp"
#include "formats/formats.hpp"

namespace tpczip::detail {

/// A CTF file. Entry i is the frame tf<i>.
class CtfSource : public Source {
 public:
  CtfSource(const std::filesystem::path& path, const SourceOptions& options);

  ClusterFrameInfo clusterInfo(const std::string& name) override;
  CompressedFrameInfo compressedInfo(const std::string& name) override;
  FrameOutline outlineOf(const std::string& frame) override;
  Conditions conditionsFromRun(const std::string& frame) override;
  void read(FrameData& frame) override;
  Unpacking readPacked(FrameData& frame) override;
  void expect(const std::vector<std::string>& names) override;
  void peek(FrameData& frame) override;
  double takeCodingSeconds() override { return context_.takeCodingSeconds(); }
  FrameLayout layoutOf(FrameData& frame) override;
  FrameContents contentsOf(const std::string& frame) override;
  std::vector<Array> triggers(const std::string& frame) override;

  std::unique_ptr<FrameSink> createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                            const SinkOptions& options) override;
  std::unique_ptr<FrameCheck> createCheck(Hdf5Source& copy, const CheckOptions& options) override;
  ctf::CtfFile* ctfFile() override { return &file_; }
  KnownLabels knownLabelsOf(const std::string& frame) override;

  ctf::CtfFile& file() { return file_; }
  /// Its path is empty unless a frame that was looked at needs it.
  [[nodiscard]] const ctf::Dictionary& dictionary() const { return dictionary_; }
  /// Empty for an entry that needs none. Any thread may use it, even while another entry makes the source load its own.
  [[nodiscard]] const ctf::DictionaryCounts& countsFor(const ctf::Entry& entry) const;
  /// The part of each frame's `scratchBytes` that all frames share.
  [[nodiscard]] std::uint64_t bytesReadAhead() const;
  /// A frame with its labels and triggers alone.
  ctf::CtfFrame labelsOf(const std::string& name);

 private:
  /// Checked against the conditions and the dictionary.
  const ctf::Entry& entryAt(std::uint64_t index);
  [[nodiscard]] std::uint64_t clustersReadAhead() const;
  void decode(std::uint64_t first, bool readsAhead, FrameData& frame);
  void take(const ctf::FrameDecoding& decoded, FrameData& frame) const;

  IoContext context_;
  ctf::CtfFile file_;
  ctf::Dictionary dictionary_;
  std::map<std::uint64_t, ctf::Entry> entries_;
  std::set<std::uint64_t> expected_;
  std::map<std::uint64_t, ctf::FrameDecoding> decoded_;
};

/// A block that holds two columns counts for the first.
FrameLayout layoutOfEntry(const ctf::Entry& entry);
DatasetInfo payloadsOfEntry(const ctf::Entry& entry);

}  // namespace tpczip::detail
