#include <algorithm>

#include "o2/o2_file.hpp"
#include "tpczip/internal/frame_checks.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip {
namespace {

void checkRowCountsAddUp(const std::string& name, const std::uint32_t* counts, std::uint64_t clusters) {
  const std::uint64_t sum = detail::sumOfRowCounts({counts, counts + kSectorRows});
  if (sum == clusters) return;
  detail::failFile(name + ": the counts add up to " + std::to_string(sum) + ", but there are " +
                   std::to_string(clusters) + " clusters");
}

detail::O2Cluster packForO2(const HostFrame& frame, std::size_t index) {
  const std::uint32_t time = frame.time(index);
  if (time >> detail::kO2TimeBits != 0) {
    detail::failFile("clusters/time: entry " + std::to_string(index) + ": " + std::to_string(time) +
                     " does not fit in 24 bits");
  }
  return {time | std::uint32_t{frame.flags(index)} << detail::kO2TimeBits,
          frame.pad(index),
          frame.sigmaTime(index),
          frame.sigmaPad(index),
          frame.qMax(index),
          frame.qTot(index)};
}

void writeInBlocks(detail::PendingFile& file, std::uint64_t offset, const void* bytes, std::uint64_t size,
                   const detail::IoContext& context) {
  constexpr std::uint64_t kBlock = std::uint64_t{16} << 20;
  for (std::uint64_t done = 0; done < size; done += kBlock) {
    context.poll();
    file.write(offset + done, static_cast<const char*>(bytes) + done, std::min(kBlock, size - done));
  }
}

}  // namespace

void checkExportable(const FrameHeader& header) {
  if (header.nAttachedClusters == 0 || header.hasO2Model()) return;
  detail::failFile(
      "has " + std::to_string(header.nAttachedClusters) +
      " attached clusters, whose residuals only tpczip's own track model can decode: decompress the frame "
      "and export its clusters, or compress it with compression.model=o2 or compression.track_model=false");
}

std::optional<std::uint64_t> writeO2(const std::filesystem::path& path, const HostFrame& frame,
                                     const IoOptions& options, IfExists ifExists) {
  detail::IoContext context(path, options);
  return detail::within(context.path(), [&] {
    detail::checkLengths(frame);
    const std::size_t clusters = frame.time.size();
    checkRowCountsAddUp("clusters/nClusters", frame.nClusters.data(), clusters);
    if (frame.qPt.size() != 0 || frame.attachment.size() != 0) {
      context.warn("", "O2's flat cluster buffer has no place for tracks or attachment words, so they are left out");
    }
    detail::PendingFile file(path, context.readers());
    file.write(0, frame.nClusters.data(), detail::kO2CountBytes);
    std::vector<detail::O2Cluster> block(detail::kO2BlockRecords);
    for (std::size_t first = 0; first < clusters; first += block.size()) {
      const std::size_t count = std::min(block.size(), clusters - first);
      for (std::size_t index = 0; index < count; ++index) block[index] = packForO2(frame, first + index);
      writeInBlocks(file, detail::kO2CountBytes + first * sizeof block[0], block.data(), count * sizeof block[0],
                    context);
    }
    return file.commit(ifExists);
  });
}

std::optional<std::uint64_t> writeO2(const std::filesystem::path& path, const HostCompressedFrame& compressed,
                                     const IoOptions& options, IfExists ifExists) {
  const detail::IoContext context(path, options);
  return detail::within(context.path(), [&] {
    const FrameHeader& header = compressed.header;
    detail::checkLengths(compressed);
    checkExportable(header);
    checkRowCountsAddUp("nSliceRowClusters", compressed.nSliceRowClusters.data(), header.nUnattachedClusters);
    detail::O2CompressedHeader flat = {};
    static_cast<detail::O2Counters&>(flat) = detail::countersOf(header, kSectorRows);
    flat.totalDataSize = sizeof flat;

    detail::PendingFile file(path, context.readers());
    const auto layOut = [&](bool ofTracks) {
      std::uint64_t* offset = flat.offsets.data();
      forEachColumn(
          [&](ColumnInfo column, const auto& view) {
            const bool isOfTracks = column.length != Length::unattached && column.length != Length::row;
            if ((isOfTracks && view.size() != 0) == ofTracks) {
              *offset = (flat.totalDataSize + detail::kO2ColumnAlignment - 1) / detail::kO2ColumnAlignment *
                        detail::kO2ColumnAlignment;
              flat.totalDataSize = *offset + view.size() * sizeof(*view.data());
              writeInBlocks(file, *offset, view.data(), flat.totalDataSize - *offset, context);
            }
            ++offset;
          },
          compressed);
    };
    // In the order of O2's compressor.
    layOut(false);
    layOut(true);
    file.write(0, &flat, sizeof flat);
    return file.commit(ifExists);
  });
}

}  // namespace tpczip
