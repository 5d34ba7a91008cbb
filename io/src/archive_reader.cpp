#include "tpczip/archive_reader.hpp"

#include "reader_state.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip {

ArchiveReader::ArchiveReader(const std::filesystem::path& path, IoOptions options) : file_(path, std::move(options)) {
  if (file_.kind() != FileKind::compressed) {
    detail::failFile(detail::printable(path.string()) + ": is a cluster file, not a compressed file");
  }
}

FrameHeader ArchiveReader::read(const ExecSpace& exec, const std::string& name, const DecompressionSettings& settings,
                                Workspace& workspace, DeviceFrame& frame) {
  const CompressedFrameInfo info = file_.compressedInfo(name);
  if (info.encoding == Encoding::ans) {
    file_.read(exec, name, hostCoded_);
  } else {
    file_.read(exec, name, hostColumns_);
  }
  detail::within(file_.state().context.path() + ": frame " + name, [&] {
    if (info.encoding == Encoding::ans) {
      toDevice(exec, hostCoded_, coded_);
      decodeAns(exec, info.header, coded_.view, workspace, columns_);
    } else {
      toDevice(exec, hostColumns_, columns_);
    }
    decompress(exec, columns_, settings, workspace, frame);
  });
  return info.header;
}

}  // namespace tpczip
