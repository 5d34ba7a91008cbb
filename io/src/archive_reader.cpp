#include "tpczip/archive_reader.hpp"

#include "tpczip/codec.hpp"
#include "tpczip/internal/excerpt.hpp"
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
  std::shared_ptr<const detail::Excerpt> excerpt;
  if (info.encoding == Encoding::ans) {
    excerpt = file_.readExcerpt(settings.filters, exec, name, hostCoded_);
    if (!excerpt) file_.read(exec, name, hostCoded_);
    toDevice(exec, hostCoded_, coded_);
  } else {
    file_.read(exec, name, hostColumns_);
    toDevice(exec, hostColumns_, columns_);
  }
  detail::within(path_ + ": frame " + name, [&] {
    detail::checkSettings(settings);
    const FrameHeader& header = info.header;
    const bool isAns = info.encoding == Encoding::ans;
    const bool isFromO2 = header.hasO2Model() && !header.settingsKnown;
    const auto refuseInexact = [&](const Witnesses& witnesses) {
      if (isInexact(witnesses, header.nAttachedClusters, header.nLostClusters + header.nClampedClusters))
        detail::failFile("some attached clusters may decode to wrong positions; `tpczip verify` says how many");
    };
    if (excerpt) {
      if (isFromO2) refuseInexact(*info.witnesses);
      return decompressExcerpt(exec, *excerpt, coded_.view, settings, workspace, columns_, frame, tracks_);
    }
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
      if (isFromO2) refuseInexact(countWitnesses(exec, columns_, frame, workspace));
    }
    detail::applyFilters(exec, settings.filters, workspace, frame, nullptr, &tracks_);
  });
  return info.header;
}

}  // namespace tpczip
