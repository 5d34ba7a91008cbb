#pragma once

#include "execution/segments.hpp"
#include "frame/field_views.hpp"
#include "recoding/directions.hpp"

// Found tracks take clusters out of O2's rows. The rest keep O2's order, and the directions say where the found ones
// stood among them. O2 sorts each chunk of a row by time, so a cluster's chunk nearly tells its place.
namespace tpczip::detail::recoding {

struct FoundCluster {
  U32 chunk;
  U32 time;
  U32 pad;
  U32 slot;   ///< Among the attached records.
  U32 index;  ///< In O2's row.
};

/// The memory for that. Without found clusters it is next to none.
struct RowParts {
  UnmanagedView<U32> foundLengths;  ///< This and the next three are by row.
  UnmanagedView<U32> foundStarts;
  UnmanagedView<U32> restStarts;
  UnmanagedView<U32> wholeStarts;
  UnmanagedView<FoundCluster> found;
  UnmanagedView<Record> rest;
  UnmanagedView<U32> chunkSteps;  ///< From the chunk of the row's previous found cluster in time.
  UnmanagedView<U32> shifts;      ///< From where the cluster would be if its chunk were in the order of time and pad.

  RowParts(ScratchLayout& layout, U64 foundClusters, U64 restClusters)
      : foundLengths(layout.buffer<U32>(kSectorRows)),
        foundStarts(layout.buffer<U32>(kSectorRows + 1)),
        restStarts(layout.buffer<U32>(kSectorRows + 1)),
        wholeStarts(layout.buffer<U32>(kSectorRows + 1)),
        found(layout.buffer<FoundCluster>(foundClusters)),
        rest(layout.buffer<Record>(foundClusters != 0 ? restClusters : 0)),
        chunkSteps(layout.buffer<U32>(foundClusters)),
        shifts(layout.buffer<U32>(foundClusters)) {}
};

/// The unattached columns of a frame, which a thread reads or writes row by row.
struct UnattachedRows {
  FieldViews columns;
  UnmanagedView<const U32> starts;
  U32 stepMask;

  UnattachedRows(const DeviceCompressedFrame& compressed, UnmanagedView<const U32> rowStarts)
      : columns(unattachedFieldsOf(compressed)), starts(rowStarts), stepMask(stepMaskOf(compressed.header)) {}

  static U32 stepMaskOf(const FrameHeader& header) {
    return (header.nCompressionModes & kModeDifferences) != 0 ? ~U32{0} : 0;
  }

  /// Calls visit(index, record) for each cluster. The index counts over all rows.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void read(U32 row, const Visit& visit) const {
    U32 time = 0;
    U32 pad = 0;
    for (U32 at = starts(row); at < starts(row + 1); ++at) {
      time = (time & stepMask) + columns.time(at);
      pad = (pad & stepMask) + columns.pad(at);
      visit(at, columns.loadAttributes(at, 0).at(time, pad));
    }
  }

  /// Takes each cluster from recordAt(index).
  template <class RecordAt>
  KOKKOS_FORCEINLINE_FUNCTION void write(U32 row, const RecordAt& recordAt) const {
    Record last{};
    for (U32 at = starts(row); at < starts(row + 1); ++at) {
      const Record next = recordAt(at);
      columns.store(at, next.at(next.time() - (last.time() & stepMask), next.pad() - (last.pad() & stepMask)));
      last = next;
    }
  }
};

/// Sends the clusters that the finder's `statuses` attach to their slots in `attached`, and the rest to the columns of
/// `own`, whose row counts must be filled. Sets the directions for the former.
void splitRows(const Context& context, const UnattachedRows& ofO2, UnmanagedView<const U32> statuses,
               const RowParts& parts, UnmanagedView<Record> attached, const DeviceCompressedFrame& own,
               Directions& directions);

/// The way back. It lays `compressed` out anew for O2's `header`, and fills only its unattached columns. `attached` has
/// the found clusters behind O2's, tagged with their places. Any directions give some order.
void mergeRows(const Context& context, const FrameHeader& header, const Directions& directions, const RowParts& parts,
               UnmanagedView<const Record> attached, DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail::recoding
