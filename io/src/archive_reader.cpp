#include "tpczip/archive_reader.hpp"

#include "tpczip/codec.hpp"
#include "tpczip/internal/filters.hpp"
#include "tpczip/internal/io_context.hpp"
#include "tpczip/internal/recoding.hpp"
#include "tpczip/mirror.hpp"
#include "tpczip/witnesses.hpp"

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
    detail::checkSettings(settings);
    const FrameHeader& header = info.header;
    const bool isAns = info.encoding == Encoding::ans;
    isAns ? toDevice(exec, hostCoded_, coded_) : toDevice(exec, hostColumns_, columns_);
    if (isAns && detail::isRecoded(hostCoded_)) {
      detail::decodeRecoded(exec, header, coded_.view, settings.withTracks, workspace, columns_);
      detail::decompressRecoded(exec, header, columns_, settings.withTracks, workspace, frame);
    } else {
      if (isAns) decodeAns(exec, header, coded_.view, workspace, columns_);
      if (info.lacksDigest) {
        adoptColumns(exec, columns_, {settings.withTracks, {}}, workspace, frame);
        info.header = columns_.header;
      } else {
        decompress(exec, columns_, {settings.withTracks, {}}, workspace, frame);
      }
      if (header.hasO2Model() && !header.settingsKnown &&
          isInexact(countWitnesses(exec, columns_, frame, workspace), header.nAttachedClusters,
                    header.nLostClusters + header.nClampedClusters))
        detail::failFile("some attached clusters may decode to wrong positions; `tpczip verify` says how many");
    }
    detail::applyFilters(exec, settings.filters, workspace, frame);
    exec.fence("tpczip::filtered");
  });
  return info.header;
}

}  // namespace tpczip
