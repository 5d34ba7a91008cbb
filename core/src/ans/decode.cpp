#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "ans/block_decoding.hpp"
#include "ans/container.hpp"
#include "ans/streams.hpp"
#include "frame/device_checks.hpp"
#include "frame/pad_counts.hpp"
#include "tpczip/codec.hpp"

namespace tpczip {
namespace detail::ans {
namespace {

void requireIntact(bool holds, const std::string& cause) {
  if (!holds) failData("ans: " + cause);
}

void checkCount(const char* name, U64 inHeader, U64 inStream) {
  if (inHeader == inStream) return;
  failData(std::string(name) + ": is " + std::to_string(inHeader) + ", but the dataset ans holds " +
           std::to_string(inStream));
}

Prologue checkedPrologue(const Launcher& launcher, const FrameHeader& header, const U8* bytes, std::size_t size) {
  const Stage stage = launcher.stage("ansChecksum");
  requireIntact(size >= sizeof(Prologue) + kChecksumBytes && size % kChecksumBytes == 0,
                "is cut short, at " + std::to_string(size) + " bytes");
  U64 stored = 0;
  launcher.copyToHost(&stored, bytes + size - kChecksumBytes, kChecksumBytes);
  requireIntact(checksumOf(launcher, bytes, size - kChecksumBytes) == stored,
                "its checksum differs: it is damaged or cut short");

  Prologue prologue{};
  launcher.copyToHost(&prologue, bytes, sizeof(prologue));
  if (prologue.method > Method::coded) throw Error(ErrorKind::tooNew, "ans: its method is too new for this release");
  checkCount("nTracks", header.nTracks, prologue.tracks);
  checkCount("nAttachedClusters", header.nAttachedClusters, prologue.attached);
  checkCount("nUnattachedClusters", header.nUnattachedClusters, prologue.unattached);
  requireIntact(size <= rawSize(header), "is longer than its columns");
  requireIntact(prologue.extraChargeBits <= 12 && prologue.rowOrder <= RowOrder::unordered && prologue.differences <= 1,
                "its parameters are out of range");
  return prologue;
}

void readRaw(const Launcher& launcher, const FrameHeader& header, const U8* bytes, std::size_t size,
             DeviceCompressedFrame& compressed) {
  const Stage stage = launcher.stage("ansDecode");
  requireIntact(size == rawSize(header), "is shorter than its raw columns");
  compressed.allocate(launcher.exec(), header);
  const U8* next = bytes + sizeof(Prologue);
  forEachColumn(
      [&](ColumnInfo /*column*/, const auto& view) {
        launcher.copyOnDevice(view.data(), next, view.size() * sizeof(*view.data()));
        next += view.size() * sizeof(*view.data());
      },
      compressed);
}

/// Finds the blocks and builds the tables, before anything is allocated for what the counts claim.
CodedBlocks checkedBlocks(const Launcher& launcher, const Prologue& prologue, const U8* bytes, std::size_t size) {
  const Stage stage = launcher.stage("ansTables");
  constexpr U64 kLeastLaneBytes = 6;
  U32 lanes = 0;
  U32 blocks = 0;
  for (const U32 streamLanes :
       {divideUp(kSectorRows, RowStream::kLaneLength), divideUp(prologue.tracks, TrackStream::kLaneLength),
        divideUp(prologue.attached, AttachedStream::kLaneLength),
        divideUp(prologue.unattached, UnattachedStream::kLaneLength)}) {
    lanes += streamLanes;
    blocks += divideUp(streamLanes, kLanes);
  }
  const std::size_t sizesAt = sizeof(Prologue) + prologue.tableBytes;
  const std::size_t blocksAt = sizesAt + sizeof(U32) * blocks;
  requireIntact(prologue.tableBytes >= kDirectoryBytes && blocksAt + kLeastLaneBytes * lanes + kChecksumBytes <= size,
                "is too short for its counts");

  U32* const sizes = launcher.scratch<U32>("blockSizes", blocks);
  launcher.copyOnDevice(sizes, bytes + sizesAt, blocksAt - sizesAt);
  const Segments words = segmentsOf(launcher, "blockStarts", sizes, blocks);
  requireIntact(sealedSize(blocksAt + sizeof(U32) * words.total) == size, "the sizes of its blocks do not add up");
  return {bytes + blocksAt, words, buildDecoderTables(launcher, {bytes + sizeof(Prologue), prologue.tableBytes})};
}

void readCoded(const Launcher& launcher, const Prologue& prologue, const CodedBlocks& blocks,
               const DeviceCompressedFrame& compressed) {
  U32 next = decodeBlocks(launcher, blocks, 0, RowStream{compressed.nSliceRowClusters.data()});
  next = decodeBlocks(launcher, blocks, next, TrackStream{attachedOf(compressed), prologue.tracks});
  const ColumnLayout layout = checkedCounts(launcher, compressed);
  const Parameters parameters{prologue.extraChargeBits, prologue.rowOrder, prologue.differences != 0};
  next = decodeBlocks(launcher, blocks, next, AttachedStream{attachedOf(compressed), layout.tracks, parameters});
  decodeBlocks(
      launcher, blocks, next,
      UnattachedStream{unattachedFieldsOf(compressed), layout.rows, parameters, padCountsOnDevice(launcher), nullptr});
}

}  // namespace
}  // namespace detail::ans

void decodeAns(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
               Workspace& workspace, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decodeAns");
  const detail::Launcher launcher(exec, workspace);
  checkHeader(header);
  const auto prologue = detail::ans::checkedPrologue(launcher, header, coded.data(), coded.size());
  if (prologue.method == detail::ans::Method::raw) {
    detail::ans::readRaw(launcher, header, coded.data(), coded.size(), compressed);
  } else {
    const auto blocks = detail::ans::checkedBlocks(launcher, prologue, coded.data(), coded.size());
    compressed.allocate(exec, header);
    detail::ans::readCoded(launcher, prologue, blocks, compressed);
  }
  exec.fence("tpczip::decodeAns");
}

}  // namespace tpczip
