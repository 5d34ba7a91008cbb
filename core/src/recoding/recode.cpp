#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <utility>

#include "coders/table_description.hpp"
#include "compress/rows.hpp"
#include "execution/loops.hpp"
#include "finder/finder.hpp"
#include "recoding/layout.hpp"
#include "recoding/scratch.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/reach.hpp"
#include "tpczip/internal/recoding.hpp"

namespace tpczip::detail {
namespace recoding {
namespace {

template <class T>
std::vector<T> valuesOnHost(const Context& context, const DeviceView<T>& column) {
  std::vector<T> values(column.size());
  context.copyToHost(values.data(), viewAs<const U8>(column));
  return values;
}

/// By the sector and time of the first cluster, as `compress` stores its tracks.
std::vector<U32> storedOrderOf(const Context& context, const DeviceCompressedFrame& ofO2) {
  const std::vector<U8> sectors = valuesOnHost(context, ofO2.sliceA);
  const std::vector<U32> times = valuesOnHost(context, ofO2.timeA);
  std::vector<U64> keys(times.size());
  for (U32 track = 0; track < keys.size(); ++track)
    keys[track] = (U64{sectors[track]} * kTimeLimit + times[track]) << 32 | track;
  std::ranges::sort(keys);
  return {keys.begin(), keys.end()};  // Their lower halves.
}

std::vector<U32> newLegsOf(const Context& context, const DeviceCompressedFrame& ofO2) {
  if (!foundIndex(context, firstAtLeast<U8>(context, ofO2.sliceLegDiffA, kSectors))) return {};
  const std::vector<U8> steps = valuesOnHost(context, ofO2.sliceLegDiffA);
  std::vector<U32> newLegs;
  U32 first = 0;
  std::size_t residual = 0;
  for (const U32 length : valuesOnHost(context, ofO2.nTrackClusters)) {
    for (U32 at = 1; at < length; ++at) {
      if (steps[residual++] >= kSectors) newLegs.push_back(first + at);
    }
    first += length;
  }
  return newLegs;
}

/// Fills the scratch's `trackOrder`, `slotStarts` and `trackStarts`, and gives the latter's total.
Scalar layOutTracks(const Context& context, const DeviceCompressedFrame& ofO2, const std::vector<U32>& storedOrder,
                    const RecodingScratch& scratch) {
  const UnmanagedView<U32> order = scratch.trackOrder;
  const UnmanagedView<U32> lengths = scratch.trackLengths;
  const UnmanagedView<U32> slotStarts = scratch.slotStarts;
  const Segments tracks{scratch.startsInO2};
  context.copyToDevice(viewAs<U8>(order), storedOrder.data());
  scanLengths(context, UnmanagedView<const U16>(ofO2.nTrackClusters), scratch.startsInO2);
  Kokkos::parallel_for(
      "tpczip::orderTracks::layOut", RangePolicy(context.exec(), 0, lengthOf(order)), KOKKOS_LAMBDA(U32 stored) {
        slotStarts(stored) = tracks.starts(order(stored));
        lengths(stored) = tracks.length(order(stored));
      });
  return scanLengths(context, lengths, scratch.trackStarts);
}

/// Leaves the found tracks in the scratch as `findTracks` does, and the rows' lengths without them.
FoundTracks findAmongUnattached(const Context& context, const DeviceCompressedFrame& ofO2, const Scalar& attached,
                                const RecodingScratch& scratch) {
  const FrameHeader& header = ofO2.header;
  Input input{};
  input.rows = segmentsOf(context, ofO2.nSliceRowClusters, scratch.inputRowStarts);
  input.hits.count = static_cast<U32>(header.nTracks);
  input.fields = unattachedFieldsOf(ofO2);
  input.fields.time = scratch.times;
  input.fields.pad = scratch.pads;
  const FieldViews fields = input.fields;
  const UnattachedRows rows(ofO2, scratch.inputRowStarts);
  const UnmanagedView<U32> statuses = scratch.statuses;
  Kokkos::parallel_for(
      "tpczip::findTracks::positions", RangePolicy(context.exec(), 0, kSectorRows), KOKKOS_LAMBDA(U32 row) {
        rows.read(row, [&](U32 at, const Record& record) {
          fields.time(at) = record.time();
          fields.pad(at) = static_cast<U16>(record.pad());
          statuses(at) = status::kUnclaimed;
        });
      });
  const Scalar tracks = context.newScalar();
  context.copyToDevice(bytesOf(tracks), &header.nTracks);
  FoundTracks found = findTracks(context, input, ownHeaderOf(header, header.nTracks, header.nAttachedClusters), tracks,
                                 {attached, attached}, scratch);
  countUnattached(context, input, statuses, scratch.rowLengths);
  return found;
}

void copyUnattached(const Context& context, const DeviceCompressedFrame& from, const DeviceCompressedFrame& to) {
  forEachColumn(
      [&](ColumnInfo column, const auto& source, const auto& target) {
        if (column.length == Length::unattached || column.length == Length::row)
          context.copy(viewAs<U8>(target), viewAs<const U8>(source));
      },
      from, to);
}

/// Fills `memory.columns` with the same clusters in tpczip's own model and order.
Directions recodeColumns(const Context& context, const DeviceCompressedFrame& ofO2, bool findsTracks,
                         Recoding& memory) {
  const FrameHeader& header = ofO2.header;
  Directions directions{storedOrderOf(context, ofO2), newLegsOf(context, ofO2), {}, {}};
  const auto scratch = context.scratch<RecodingScratch>(header, findsTracks);
  const Scalar attachedInO2 = layOutTracks(context, ofO2, directions.order, scratch);
  const FoundTracks found = findsTracks ? findAmongUnattached(context, ofO2, attachedInO2, scratch)
                                        : FoundTracks{context.newScalar(), {attachedInO2, attachedInO2}};
  const FrameHeader own =
      ownHeaderOf(header, header.nTracks + context.valueOf(found.count), context.valueOf(found.attached.clusters));
  const U64 foundClusters = own.nAttachedClusters - header.nAttachedClusters;
  const auto late = context.scratch<TrackScratch>(own.nTracks, foundClusters != 0 ? own.nAttachedClusters : 0,
                                                  foundClusters, own.nUnattachedClusters);
  memory.columns.allocate(context.exec(), own);
  UnmanagedView<Record> attached = viewAs<Record>(memory.attached.view);
  if (foundClusters == 0) {
    copyUnattached(context, ofO2, memory.columns);
  } else {
    context.copy(viewAs<U8>(late.attached), viewAs<const U8>(slice(attached, 0, header.nAttachedClusters)));
    attached = late.attached;
    context.copy(viewAs<U8>(memory.columns.nSliceRowClusters), viewAs<const U8>(scratch.rowLengths));
    splitRows(context, {ofO2, scratch.inputRowStarts}, scratch.statuses, late.rows, attached, memory.columns,
              directions);
  }

  const TimedRegion region = context.region("encodeTracks");
  const AttachedViews columns = attachedOf(memory.columns);
  const UnmanagedView<const U8> qPt = ofO2.qPtA;
  const UnmanagedView<const U32> order = scratch.trackOrder;
  Kokkos::parallel_for(
      "tpczip::encodeTracks::qPt", RangePolicy(context.exec(), 0, lengthOf(order)),
      KOKKOS_LAMBDA(U32 stored) { columns.qPt(stored) = qPt(order(stored)); });
  context.copy(slice(columns.qPt, header.nTracks, own.nFoundTracks), slice(scratch.foundQPt, 0, own.nFoundTracks));
  const Segments tracks{scratch.trackStarts, static_cast<U32>(own.nTracks), own.nAttachedClusters};
  model::encode(context, own,
                {tracks,
                 scratch.slotStarts,
                 attached,
                 columns,
                 UnattachedRows::stepMaskOf(own),
                 {memory.columns.reach, tracks.starts}},
                late.model);
  memory.columns.knowsReach = true;
  return directions;
}

/// The bytes of the residuals' digits, by an even sample. Between two track models, they differ as the coded sizes do.
I64 digitBytesOf(const Context& context, const DeviceCompressedFrame& compressed) {
  constexpr U32 kLeastSamples = 8192;
  const FieldViews residuals = attachedOf(compressed).fields;
  const U32 stride = greater(lengthOf(residuals.time) / kLeastSamples, 1U);
  const Scalar bits = sumOver(
      context, "tpczip::sampleResiduals", lengthOf(residuals.time) / stride, KOKKOS_LAMBDA(std::size_t sample) {
        const auto pad = static_cast<U32>(static_cast<I16>(residuals.pad(sample * stride)));
        const auto time = static_cast<U32>(static_cast<I32>(residuals.time(sample * stride) << 8) >> 8);
        return static_cast<U32>(Kokkos::bit_width(ans::folded(pad)) + Kokkos::bit_width(ans::folded(time)));
      });
  return static_cast<I64>(context.valueOf(bits) * stride / 8);
}

/// Coding a frame both ways takes twice as long, so that is done only where the sample leaves a doubt.
enum class Outlook : U8 { larger, open, smaller };

Outlook outlookOf(const Context& context, const DeviceCompressedFrame& ofO2, const DeviceCompressedFrame& own,
                  std::size_t directionBytes) {
  // What the digits cannot foresee: the sizes of the tables, and a quarter of a bit for each cluster.
  const auto doubt = static_cast<I64>(2048 + own.header.nAttachedClusters / 32);
  const auto cost = static_cast<I64>(kWrappingBytes + directionBytes);
  const I64 saving = digitBytesOf(context, ofO2) - digitBytesOf(context, own);
  if (saving <= cost / 2) return Outlook::larger;
  return saving > 2 * cost + doubt ? Outlook::smaller : Outlook::open;
}

struct RecodingTrial {
  const ExecSpace& exec;
  const DeviceCompressedFrame& ofO2;
  Workspace& workspace;
  Recoding& memory;

  /// Fills `coded` unless the outlook is `larger`.
  Outlook run(bool findsTracks, Bytes<DeviceSpace>& coded) const {
    std::vector<U8> directions;
    Outlook outlook = Outlook::larger;
    if (const Context context(exec, workspace); findsTracks || ofO2.header.nTracks != 0) {
      directions = packDirections(recodeColumns(context, ofO2, findsTracks, memory));
      if (!findsTracks) outlook = outlookOf(context, ofO2, memory.columns, directions.size());
      if (memory.columns.header.nFoundTracks != 0) outlook = Outlook::open;
      waitFor(exec, "tpczip::recodeColumns");
    }
    if (outlook == Outlook::larger) return outlook;
    encodeAns(exec, memory.columns, workspace, memory.codedColumns);
    const Context context(exec, workspace);
    const auto ownBytes = memory.codedColumns.view;
    if (context.fetch(ownBytes, 0) != static_cast<U8>(ans::Method::interleaved) ||
        kWrappingBytes + ownBytes.size() + directions.size() > ans::rawSize(ofO2.header))
      return Outlook::larger;
    wrap(context, ofO2, ownBytes, directions, coded);
    waitFor(exec, "tpczip::wrap");
    return outlook;
  }
};

}  // namespace
}  // namespace recoding

std::vector<U32> encodeSmallest(const ExecSpace& exec, const DeviceCompressedFrame& compressed, bool findsTracks,
                                Workspace& workspace, Recoding& memory, Bytes<DeviceSpace>& coded) {
  using recoding::Outlook;
  const Kokkos::Profiling::ScopedRegion region("tpczip::encodeSmallest");
  const recoding::RecodingTrial trial{exec, compressed, workspace, memory};
  const Outlook outlook = trial.run(false, coded);
  if (outlook == Outlook::larger) encodeAns(exec, compressed, workspace, coded);
  if (outlook == Outlook::open) {
    encodeAns(exec, compressed, workspace, memory.candidate);
    if (memory.candidate.view.size() <= coded.view.size()) std::swap(memory.candidate, coded);
  }
  // Each gives nothing for bytes of the other's method.
  std::vector<U32> reach = reachOf(exec, compressed, coded.view);
  if (reach.empty()) reach = reachOfRecoded(exec, compressed.header, memory.columns, coded.view);
  if (findsTracks && trial.run(true, memory.candidate) != Outlook::larger &&
      memory.candidate.view.size() < coded.view.size()) {
    std::swap(memory.candidate, coded);
    reach = reachOfRecoded(exec, compressed.header, memory.columns, coded.view);
  }
  return reach;
}

}  // namespace tpczip::detail
