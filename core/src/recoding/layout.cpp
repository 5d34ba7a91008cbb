#include "recoding/layout.hpp"

#include <array>

#include "cluster/digest.hpp"
#include "execution/loops.hpp"
#include "frame/field_views.hpp"
#include "tpczip/internal/recoding.hpp"

namespace tpczip::detail {

bool isRecoded(const Bytes<MirrorSpace>& coded) {
  return coded.view.size() != 0 && coded.view(0) == static_cast<U8>(ans::Method::recoded);
}

namespace recoding {
namespace {

/// The sum of the hashes of recordAt(index), which get their numbers from `first` on.
template <class RecordAt>
Scalar sumOfEntries(const Context& context, U64& first, U64 count, const RecordAt& recordAt) {
  const auto offset = static_cast<U32>(first);
  first += count;
  return sumOver(
      context, "tpczip::checksumColumns", static_cast<U32>(count),
      KOKKOS_LAMBDA(std::size_t at) { return clusterHash(recordAt(at), offset + static_cast<U32>(at)); });
}

ans::Prologue firstBytesOf(const Context& context, UnmanagedView<const U8> bytes) {
  ans::Prologue prologue{};
  context.copyToHost(&prologue, slice(bytes, 0, sizeof(prologue)));
  return prologue;
}

}  // namespace

FrameHeader ownHeaderOf(const FrameHeader& header, U64 tracks, U64 attached) {
  FrameHeader own = header;
  own.trackModel = kTrackModel;
  own.nCompressionModes |= kModeTrackModel;
  own.nTracks = tracks;
  own.nFoundTracks = tracks - header.nTracks;
  own.nAttachedClusters = attached;
  own.nUnattachedClusters = header.nStoredClusters() - attached;
  return own;
}

U64 checksumOfColumns(const Context& context, const DeviceCompressedFrame& compressed) {
  const TimedRegion region = context.region("checksumColumns");
  const FrameHeader& header = compressed.header;
  const AttachedViews tracks = attachedOf(compressed);
  const FieldViews unattached = unattachedFieldsOf(compressed);
  const UnmanagedView<const U32> rowLengths = compressed.nSliceRowClusters;
  const auto ofRow = KOKKOS_LAMBDA(std::size_t at) { return Record{rowLengths(at), 0, 0, 0}; };
  const auto ofTrack = KOKKOS_LAMBDA(std::size_t at) {
    return Record{tracks.firstTime(at) | U32{tracks.qPt(at)} << 24,
                  tracks.firstPad(at) | placeOf(tracks.firstSector(at), tracks.firstRow(at)) << 16,
                  tracks.nClusters(at), 0};
  };
  const auto ofResidual = KOKKOS_LAMBDA(std::size_t at) {
    return Record{tracks.fields.time(at),
                  tracks.fields.pad(at) | placeOf(tracks.sectorDiff(at), tracks.rowDiff(at)) << 16, 0, 0};
  };
  const auto ofAttached = KOKKOS_LAMBDA(std::size_t at) { return tracks.fields.loadAttributes(at, 0); };
  const auto ofUnattached = KOKKOS_LAMBDA(std::size_t at) { return unattached.load(at); };
  U64 first = 0;
  const std::array sums{sumOfEntries(context, first, kSectorRows, ofRow),
                        sumOfEntries(context, first, header.nTracks, ofTrack),
                        sumOfEntries(context, first, header.count(Length::residual), ofResidual),
                        sumOfEntries(context, first, header.nAttachedClusters, ofAttached),
                        sumOfEntries(context, first, header.nUnattachedClusters, ofUnattached)};
  U64 checksum = 0;
  for (const Scalar& sum : sums) checksum += context.valueOf(sum);
  return checksum;
}

void wrap(const Context& context, const DeviceCompressedFrame& ofO2, UnmanagedView<const U8> ownBytes,
          std::span<const U8> directions, Bytes<DeviceSpace>& coded) {
  const U64 checksum = checksumOfColumns(context, ofO2);
  const TimedRegion region = context.region("ansPack");
  ans::Prologue prologue = ans::prologueOf(ofO2.header, ans::Method::recoded);
  prologue.tableBytes = static_cast<U32>(directions.size());
  prologue.statistics = firstBytesOf(context, ownBytes).statistics;
  coded.allocate(context.exec(), kWrappingBytes + ownBytes.size() + directions.size());
  const std::size_t afterOwn = sizeof(prologue) + ownBytes.size();
  context.copyToDevice(slice(coded.view, 0, sizeof(prologue)), &prologue);
  context.copy(slice(coded.view, sizeof(prologue), ownBytes.size()), ownBytes);
  context.copyToDevice(slice(coded.view, afterOwn, directions.size()), directions.data());
  context.copyToDevice(slice(coded.view, afterOwn + directions.size(), sizeof(checksum)), &checksum);
  ans::sealWithChecksum(context, coded.view);
}

Unwrapped unwrap(const Context& context, const FrameHeader& header, const ans::Prologue& prologue,
                 UnmanagedView<const U8> bytes) {
  using ans::requireIntact;
  requireIntact(prologue.chargeBits == 0 && prologue.rowOrder == 0 && prologue.differences == 0,
                "its parameters are out of range");
  requireIntact(header.nTracks == 0 || header.hasO2Model(), "is recoded, but the frame does not have O2's track model");
  requireIntact(kWrappingBytes + sizeof(prologue) + prologue.tableBytes <= bytes.size(), "is too short for its parts");
  const auto ownBytes = slice(bytes, sizeof(prologue), bytes.size() - kWrappingBytes - prologue.tableBytes);
  const ans::Prologue claimed = firstBytesOf(context, ownBytes);
  requireIntact(claimed.method == ans::Method::interleaved && claimed.tracks >= header.nTracks &&
                    claimed.attached >= header.nAttachedClusters && claimed.attached <= header.nStoredClusters(),
                "its recoded columns do not suit the frame's counts");
  const FrameHeader ownHeader = ownHeaderOf(header, claimed.tracks, claimed.attached);
  checkHeader(ownHeader);
  const std::size_t afterOwn = sizeof(prologue) + ownBytes.size();
  return {ownHeader, ans::checkedPrologue(context, ownHeader, ownBytes), ownBytes,
          slice(bytes, afterOwn, prologue.tableBytes),
          slice(bytes, afterOwn + prologue.tableBytes, ans::kChecksumBytes)};
}

}  // namespace recoding
}  // namespace tpczip::detail
