#include "tpczip/archive_reader.hpp"

#include "tpczip/codec.hpp"
#include "tpczip/internal/filters.hpp"
#include "tpczip/internal/io_context.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip {

ArchiveReader::ArchiveReader(const std::filesystem::path& path, IoOptions options)
    : path_(path), file_(path, std::move(options)) {
  if (file_.kind() != FileKind::compressed) {
    detail::failFile(detail::printable(path.string()) + ": is a cluster file, not a compressed file");
  }
}

FrameHeader ArchiveReader::read(const ExecSpace& exec, const std::string& name, const DecompressionSettings& settings,
                                Workspace& workspace, DeviceFrame& frame) {
  CompressedFrameInfo info = file_.compressedInfo(name);
  if (info.encoding == Encoding::ans) {
    file_.read(exec, name, hostCoded_);
  } else {
    file_.read(exec, name, hostColumns_);
  }
  detail::within(path_ + ": frame " + name, [&] {
    if (info.encoding == Encoding::ans) {
      toDevice(exec, hostCoded_, coded_);
      decodeAns(exec, info.header, coded_.view, workspace, columns_);
    } else {
      toDevice(exec, hostColumns_, columns_);
    }
    detail::checkSettings(settings);
    if (info.lacksDigest) {
      adoptColumns(exec, columns_, {settings.withTracks, {}}, workspace, frame);
      info.header = columns_.header;
    } else {
      decompress(exec, columns_, {settings.withTracks, {}}, workspace, frame);
    }
    const bool isFromO2 = info.header.hasO2Model() && !info.header.settingsKnown;
    if (isFromO2 && countWitnesses(exec, columns_, frame, workspace).showInexact())
      detail::failFile("some attached clusters decode to wrong positions; `tpczip verify` says how many");
    detail::applyFilters(exec, settings.filters, workspace, frame);
    exec.fence("tpczip::filtered");
  });
  return info.header;
}

}  // namespace tpczip
