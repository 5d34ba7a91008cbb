#include "recoding/restore.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <numeric>

#include "coders/coders.hpp"
#include "decompress/tracks.hpp"
#include "execution/loops.hpp"
#include "recoding/layout.hpp"
#include "recoding/scratch.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/recoding.hpp"

namespace tpczip::detail {
namespace recoding {
namespace {

/// Each track's entries move from those of its source. `length` is one of the three of the tracks' columns.
template <class T>
void reorderColumn(const Context& context, Length length, UnmanagedView<T> column, const ReorderingScratch& scratch) {
  const UnmanagedView<const T> before = viewAs<const T>(scratch.column);
  context.copy(viewAs<U8>(scratch.column), viewAs<const U8>(column));
  const UnmanagedView<const U32> sources = scratch.sources;
  if (length == Length::track) {
    Kokkos::parallel_for(
        "tpczip::reorderTracks::heads", RangePolicy(context.exec(), 0, lengthOf(sources)),
        KOKKOS_LAMBDA(U32 track) { column(track) = before(sources(track)); });
    return;
  }
  const Segments from{scratch.startsBefore};
  const Segments to{scratch.startsAfter};
  const U32 lacking = length == Length::residual ? 1 : 0;
  forEachTeam(
      context, "tpczip::reorderTracks", lengthOf(sources), {64}, KOKKOS_LAMBDA(const Team& team) {
        const auto track = static_cast<U32>(team.league_rank());
        const U32 count = to.length(track) - lacking;
        const auto source = slice(before, from.starts(sources(track)) - lacking * sources(track), count);
        const auto target = slice(column, to.starts(track) - lacking * track, count);
        acrossTeam(team, count, [=](std::size_t at) { target(at) = source(at); });
      });
}

ans::Prologue prologueOfRecoded(const Context& context, const FrameHeader& header, UnmanagedView<const U8> bytes) {
  checkHeader(header);
  ans::Prologue prologue = ans::checkedPrologue(context, header, bytes);
  ans::requireIntact(prologue.method == ans::Method::recoded, "is not recoded");
  return prologue;
}

void decodeOwnColumns(const Context& context, const Unwrapped& parts, DeviceCompressedFrame& own) {
  ans::coderFor(parts.ownPrologue.method).decode(context, parts.ownHeader, parts.ownPrologue, parts.ownBytes, own);
}

Directions directionsOf(const Context& context, const FrameHeader& header, const Unwrapped& parts) {
  std::vector<U8> bytes(parts.directions.size());
  context.copyToHost(bytes.data(), parts.directions);
  return unpackDirections(bytes, header, parts.ownHeader.nAttachedClusters - header.nAttachedClusters);
}

void markNewLegs(const Context& context, const std::vector<U32>& newLegs, UnmanagedView<U32> indices,
                 UnmanagedView<Record> attached) {
  context.copyToDevice(viewAs<U8>(indices), newLegs.data());
  Kokkos::parallel_for(
      "tpczip::encodeTracks::legs", RangePolicy(context.exec(), 0, lengthOf(indices)),
      KOKKOS_LAMBDA(U32 at) { attached(indices(at)).tag |= model::kNewLegTag; });
}

/// It leaves the attached clusters in `kept`, if that is given.
void restoreO2sColumns(const Context& context, const FrameHeader& given, const ans::Prologue& prologue,
                       UnmanagedView<const U8> bytes, DeviceCompressedFrame& compressed, Bytes<DeviceSpace>* kept) {
  const FrameHeader header = FrameHeader(given);  // It may be that of `compressed`.
  const Unwrapped parts = unwrap(context, header, prologue, bytes);
  const FrameHeader& own = parts.ownHeader;
  decodeOwnColumns(context, parts, compressed);
  const Directions directions = directionsOf(context, header, parts);
  reorderTracks(context, header, directions.order, compressed);

  const auto scratch = context.scratch<DecompressionScratch>(own);
  const auto late = context.scratch<TrackScratch>(own.nTracks, kept != nullptr ? 0 : own.nAttachedClusters,
                                                  U64{directions.shifts.size()}, own.nUnattachedClusters,
                                                  U64{directions.newLegs.size()});
  if (kept != nullptr) kept->allocate(context.exec(), (own.nAttachedClusters + kSpareRecords) * sizeof(Record));
  const UnmanagedView<Record> attached = kept != nullptr ? viewAs<Record>(kept->view) : late.attached;
  const Segments all = checkColumns(context, compressed, scratch).tracks;
  decodeInTrackOrder(context, compressed, all, scratch, late.model, slice(attached, 0, all.total));
  if (own.nFoundTracks != 0) {
    context.copy(late.qPt, compressed.qPtA);
    mergeRows(context, header, directions, late.rows, attached, compressed);
    context.copy(compressed.qPtA, slice(late.qPt, 0, header.nTracks));
  }
  compressed.header = header;
  {
    const TimedRegion region = context.region("encodeTracks");
    markNewLegs(context, directions.newLegs, late.newLegs, attached);
    const Segments tracks{all.starts, static_cast<U32>(header.nTracks), header.nAttachedClusters};
    model::encode(context, header,
                  {tracks, tracks.starts, attached, attachedOf(compressed), UnattachedRows::stepMaskOf(header)},
                  late.model);
  }
  U64 stored = 0;
  context.copyToHost(&stored, parts.checksum);
  ans::requireIntact(checksumOfColumns(context, compressed) == stored,
                     "does not give O2's columns again: the frame is damaged");
}

void restoreOnlyColumns(const Context& context, const FrameHeader& header, const ans::Prologue& prologue,
                        UnmanagedView<const U8> bytes, DeviceCompressedFrame& compressed) {
  restoreO2sColumns(context, header, prologue, bytes, compressed, nullptr);
}

template <class View>
void keepFirst(U64 count, View& view) {
  view = View(view, Kokkos::make_pair(U64{0}, count));
}

}  // namespace

// A track's residuals depend on no other track, so they move as they are.
void reorderTracks(const Context& context, const FrameHeader& header, const std::vector<U32>& order,
                   const DeviceCompressedFrame& own) {
  const TimedRegion region = context.region("reorderTracks");
  const auto scratch = context.scratch<ReorderingScratch>(own.header);
  std::vector<U32> sources(own.header.nTracks);
  std::iota(sources.begin(), sources.end(), 0);
  for (U32 stored = 0; stored < order.size(); ++stored) sources[order[stored]] = stored;
  context.copyToDevice(viewAs<U8>(scratch.sources), sources.data());
  const auto reorderAll = [&](Length length) {
    forEachColumn(
        [&]<class View>(ColumnInfo column, const View& view) {
          if (column.length == length) reorderColumn<typename View::value_type>(context, length, view, scratch);
        },
        own);
  };
  const UnmanagedView<const U16> lengths = own.nTrackClusters;
  scanLengths(context, lengths, scratch.startsBefore);
  ans::requireIntact(context.fetch(scratch.startsBefore, header.nTracks) == header.nAttachedClusters,
                     "its recoded tracks do not have the frame's attached clusters");
  reorderAll(Length::track);
  scanLengths(context, lengths, scratch.startsAfter);
  reorderAll(Length::attached);
  reorderAll(Length::residual);
}

void dropFoundTracks(const FrameHeader& header, DeviceFrame& frame) {
  keepFirst(header.nTracks, frame.qPt);
  keepFirst(header.nTracks, frame.ok);
  keepFirst(header.nTracks, frame.looper);
  keepFirst(header.nTracks, frame.nHits);
  keepFirst(header.nAttachedClusters, frame.hitCluster);
  keepFirst(header.nAttachedClusters, frame.hitState);
}

}  // namespace recoding

namespace ans {

Coder recodedCoder() {
  // Its statistics are those of the frame within it. memory_needs.cpp knows its scratch.
  return {Method::recoded, nullptr, recoding::restoreOnlyColumns,
          [](const FrameHeader& header, const Prologue& prologue, const AddShare& add) {
            coderFor(Method::interleaved).addShares(header, prologue, add);
          },
          [](PoolSizes&, const FrameHeader&, bool) {}};
}

}  // namespace ans

void restoreRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
                    Workspace& workspace, Recoding& memory, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::restoreRecoded");
  const Context context(exec, workspace);
  recoding::restoreO2sColumns(context, header, recoding::prologueOfRecoded(context, header, coded), coded, compressed,
                              &memory.attached);
  waitFor(exec, "tpczip::restoreRecoded");
}

void decodeRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
                   bool withTracks, Workspace& workspace, DeviceCompressedFrame& own) {
  KOKKOS_ASSERT(&header != &own.header);
  const Kokkos::Profiling::ScopedRegion region("tpczip::decodeRecoded");
  const Context context(exec, workspace);
  const ans::Prologue prologue = recoding::prologueOfRecoded(context, header, coded);
  const recoding::Unwrapped parts = recoding::unwrap(context, header, prologue, coded);
  recoding::decodeOwnColumns(context, parts, own);
  if (withTracks) recoding::reorderTracks(context, header, recoding::directionsOf(context, header, parts).order, own);
  waitFor(exec, "tpczip::decodeRecoded");
}

void decompressRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceCompressedFrame& own,
                       bool withTracks, Workspace& workspace, DeviceFrame& frame) {
  decompress(exec, own, {withTracks, {}}, workspace, frame);
  if (withTracks) recoding::dropFoundTracks(header, frame);
}

}  // namespace tpczip::detail
