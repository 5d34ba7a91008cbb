#include "recoding/found_clusters.hpp"

#include "compress/reject.hpp"
#include "execution/loops.hpp"
#include "sort/order.hpp"

namespace tpczip::detail::recoding {
namespace {

constexpr U32 kChunkClusters = 1024;

KOKKOS_INLINE_FUNCTION U64 timeAndPad(U32 time, U32 pad) { return positionKey(SortOrder::time, {time, pad}); }

struct ByChunkAndTime {
  KOKKOS_FUNCTION bool operator()(const FoundCluster& a, const FoundCluster& b) const {
    if (a.chunk != b.chunk) return a.chunk < b.chunk;
    if (a.time != b.time || a.pad != b.pad) return timeAndPad(a.time, a.pad) < timeAndPad(b.time, b.pad);
    return a.slot < b.slot;
  }
};

struct ByIndexInRow {
  KOKKOS_FUNCTION bool operator()(const FoundCluster& a, const FoundCluster& b) const {
    return a.index != b.index ? a.index < b.index : a.slot < b.slot;
  }
};

/// One row's share of the parts.
struct SplitRow {
  UnmanagedView<FoundCluster> found;
  UnmanagedView<Record> rest;
  UnmanagedView<U32> chunkSteps;
  UnmanagedView<U32> shifts;

  KOKKOS_FUNCTION static SplitRow of(const RowParts& parts, U32 row) {
    const U32 first = parts.foundStarts(row);
    const U32 count = parts.foundLengths(row);
    return {slice(parts.found, first, count),
            slice(parts.rest, parts.restStarts(row), parts.restStarts(row + 1) - parts.restStarts(row)),
            slice(parts.chunkSteps, first, count), slice(parts.shifts, first, count)};
  }

  KOKKOS_FUNCTION void sortFound() const { sortAlone(found.data(), lengthOf(found), ByChunkAndTime{}); }

  /// Gets the directions from the found clusters' indices, or those from the directions. All chunks start as 0.
  KOKKOS_FUNCTION void relate(bool knowsIndices) const {
    const U32 count = lengthOf(found);
    sortFound();
    for (U32 at = 0, chunk = 0; at < count; ++at) {
      if (knowsIndices) chunkSteps(at) = found(at).index / kChunkClusters - chunk;
      found(at).chunk = chunk += chunkSteps(at);
    }
    sortFound();
    for (U32 first = 0, end = 0; first < count; first = end) {
      while (end < count && found(end).chunk == found(first).chunk) ++end;
      const U32 chunkStart = found(first).chunk * kChunkClusters;
      const U32 restEnd = lesser(chunkStart + kChunkClusters - end, lengthOf(rest));
      // No valid chunk has more of the rest. The bound keeps damaged directions from taking long.
      U32 before = greater(chunkStart - first, restEnd - lesser(restEnd, U32{kChunkClusters}));
      for (U32 at = first; at < end; ++at) {
        const U64 key = timeAndPad(found(at).time, found(at).pad);
        while (before < restEnd && timeAndPad(rest(before).time(), rest(before).pad()) < key) ++before;
        if (knowsIndices) shifts(at) = found(at).index - (before + at);
        found(at).index = before + at + shifts(at);
      }
    }
  }
};

template <class Body>
void forEachRowAlone(const Context& context, const char* label, const Body& body) {
  Kokkos::parallel_for(label, RangePolicy(context.exec(), 0, kSectorRows), body);
}

/// Lists the records from `firstSlot` on by their rows, each row in no fixed order.
void listFoundByRow(const Context& context, UnmanagedView<const Record> attached, U32 firstSlot,
                    const RowParts& parts) {
  const RangePolicy slots(context.exec(), firstSlot, firstSlot + lengthOf(parts.found));
  context.fill(parts.foundLengths, 0);
  Kokkos::parallel_for(
      "tpczip::mergeRows::count", slots,
      KOKKOS_LAMBDA(U32 slot) { Kokkos::atomic_add(&parts.foundLengths(sectorRowAt(attached(slot).tag)), 1U); });
  scanLengths(context, parts.foundLengths, parts.foundStarts);
  context.fill(parts.foundLengths, 0);
  Kokkos::parallel_for(
      "tpczip::mergeRows::list", slots, KOKKOS_LAMBDA(U32 slot) {
        const Record record = attached(slot);
        const U32 row = sectorRowAt(record.tag);
        const U32 rank = Kokkos::atomic_fetch_add(&parts.foundLengths(row), 1U);
        parts.found(parts.foundStarts(row) + rank) = {0, record.time(), record.pad(), slot, 0};
      });
}

}  // namespace

void splitRows(const Context& context, const UnattachedRows& ofO2, UnmanagedView<const U32> statuses,
               const RowParts& parts, UnmanagedView<Record> attached, const DeviceCompressedFrame& own,
               Directions& directions) {
  const TimedRegion region = context.region("splitRows");
  const UnmanagedView<const U32> restLengths = own.nSliceRowClusters;
  scanLengths(context, restLengths, parts.restStarts);
  forEachRowAlone(
      context, "tpczip::splitRows::count",
      KOKKOS_LAMBDA(U32 row) { parts.foundLengths(row) = ofO2.starts(row + 1) - ofO2.starts(row) - restLengths(row); });
  scanLengths(context, parts.foundLengths, parts.foundStarts);
  const UnattachedRows ofOwn(own, parts.restStarts);
  forEachRowAlone(
      context, "tpczip::splitRows", KOKKOS_LAMBDA(U32 row) {
        const SplitRow split = SplitRow::of(parts, row);
        U32 found = 0;
        ofO2.read(row, [&](U32 at, Record record) {
          const U32 index = at - ofO2.starts(row);
          if (status::isAttached(statuses(at))) {
            record.tag = placeOfSectorRow(row);
            attached(status::slot(statuses(at))) = record;
            split.found(found++) = {0, record.time(), record.pad(), status::slot(statuses(at)), index};
          } else {
            split.rest(index - found) = record;
          }
        });
        ofOwn.write(row, [&](U32 at) { return parts.rest(at); });
        split.relate(true);
      });
  directions.chunkSteps.resize(parts.found.size());
  directions.shifts.resize(parts.found.size());
  context.copyToHost(directions.chunkSteps.data(), viewAs<const U8>(parts.chunkSteps));
  context.copyToHost(directions.shifts.data(), viewAs<const U8>(parts.shifts));
}

void mergeRows(const Context& context, const FrameHeader& header, const Directions& directions, const RowParts& parts,
               UnmanagedView<const Record> attached, DeviceCompressedFrame& compressed) {
  const TimedRegion region = context.region("mergeRows");
  KOKKOS_ASSERT(directions.chunkSteps.size() == parts.found.size() && directions.shifts.size() == parts.found.size());
  scanLengths(context, UnmanagedView<const U32>(compressed.nSliceRowClusters), parts.restStarts);
  const UnattachedRows ofOwn(compressed, parts.restStarts);
  forEachRowAlone(
      context, "tpczip::mergeRows::read",
      KOKKOS_LAMBDA(U32 row) { ofOwn.read(row, [&](U32 at, const Record& record) { parts.rest(at) = record; }); });
  listFoundByRow(context, attached, static_cast<U32>(header.nAttachedClusters), parts);
  context.copyToDevice(viewAs<U8>(parts.chunkSteps), directions.chunkSteps.data());
  context.copyToDevice(viewAs<U8>(parts.shifts), directions.shifts.data());

  compressed.allocate(context.exec(), header);
  const UnmanagedView<U32> lengths = compressed.nSliceRowClusters;
  forEachRowAlone(
      context, "tpczip::mergeRows::lengths", KOKKOS_LAMBDA(U32 row) {
        lengths(row) = parts.foundLengths(row) + parts.restStarts(row + 1) - parts.restStarts(row);
      });
  scanLengths(context, lengths, parts.wholeStarts);
  const UnattachedRows ofO2(compressed, parts.wholeStarts);
  forEachRowAlone(
      context, "tpczip::mergeRows", KOKKOS_LAMBDA(U32 row) {
        const SplitRow split = SplitRow::of(parts, row);
        split.relate(false);
        sortAlone(split.found.data(), lengthOf(split.found), ByIndexInRow{});
        U32 found = 0;
        ofO2.write(row, [&](U32 at) {
          const U32 index = at - ofO2.starts(row);
          const bool isFound = found < lengthOf(split.found) &&
                               (split.found(found).index <= index || index - found == lengthOf(split.rest));
          return isFound ? attached(split.found(found++).slot) : split.rest(index - found);
        });
      });
}

}  // namespace tpczip::detail::recoding
