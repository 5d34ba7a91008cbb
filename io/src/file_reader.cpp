#include "tpczip/file_reader.hpp"

#include "hdf5/linked_files.hpp"
#include "layout/reader_state.hpp"

namespace tpczip {

FileReader::FileReader(const std::filesystem::path& path, IoOptions options) {
  const detail::QuietHdf5 quiet;
  state_ = std::make_shared<detail::ReaderState>(path, std::move(options));
}

FileReader::FileReader(FileReader&&) noexcept = default;
FileReader& FileReader::operator=(FileReader&&) noexcept = default;
FileReader::~FileReader() = default;

FileKind FileReader::kind() const { return state_->root.kind; }
const std::vector<std::string>& FileReader::frames() const { return state_->root.frames; }
std::string FileReader::writerVersion() const { return state_->root.writerVersion; }
std::optional<SourceRecord> FileReader::source() const { return state_->root.source; }

std::vector<std::filesystem::path> FileReader::linkedFiles() const {
  const detail::QuietHdf5 quiet;
  return detail::within(state_->context.path(),
                        [&] { return detail::linkedFilesOf(state_->file, detail::Reach::values).paths; });
}

ClusterFrameInfo FileReader::clusterInfo(const std::string& name) const {
  return state_->withFrame<detail::StoredClusterFrame>(
      name, [&](const auto& frame) { return frame.info(state_->context.threads()); });
}

CompressedFrameInfo FileReader::compressedInfo(const std::string& name) const {
  return state_->withFrame<detail::StoredCompressedFrame>(
      name, [&](const auto& frame) { return frame.info(state_->context.threads()); });
}

std::vector<DatasetInfo> FileReader::datasets(const std::string& name) const {
  return state_->withAnyFrame(name, [](const detail::StoredFrame& frame) { return frame.datasets(); });
}

void FileReader::read(const ExecSpace& exec, const std::string& name, HostFrame& frame) {
  state_->read<detail::StoredClusterFrame>(exec, name, frame);
}

void FileReader::read(const ExecSpace& exec, const std::string& name, HostCompressedFrame& compressed) {
  state_->read<detail::StoredCompressedFrame>(exec, name, compressed);
}

void FileReader::read(const ExecSpace& exec, const std::string& name, Bytes<MirrorSpace>& coded) {
  state_->read<detail::StoredCompressedFrame>(exec, name, coded);
}

std::shared_ptr<const detail::Excerpt> FileReader::readExcerpt(const Filters& filters, const ExecSpace& exec,
                                                               const std::string& name, Bytes<MirrorSpace>& coded) {
  if (!filters.selects()) return nullptr;
  return state_->withCheckedFrame<detail::StoredCompressedFrame>(name, [&](const auto& frame) {
    return frame.readExcerpt(exec, filters, coded, "frame " + name, state_->context);
  });
}

std::vector<std::uint32_t> FileReader::reach(const std::string& name) const {
  return state_->withFrame<detail::StoredCompressedFrame>(
      name, [&](const auto& frame) { return frame.reach(state_->context); });
}

double FileReader::takeInflateSeconds() { return state_->context.takeCodingSeconds(); }

}  // namespace tpczip
