#pragma once

#include "frame/pointers.hpp"
#include "model/strays.hpp"

// The track models as the stages see them.
namespace tpczip::detail::model {

struct TrackEncoding {
  Segments tracks;        ///< In the columns.
  const U32* slotStarts;  ///< Where each track's records begin.
  const Record* attached;
  AttachedPointers columns;
  U32 stepMask;  ///< All ones with differences, else 0.
  Strays strays;
};

struct TrackDecoding {
  AttachedPointers columns;
  const U32* trackStarts;  ///< In the columns.
  Segments kept;           ///< The leading hits of each track, which are decoded. A record's tag counts these.
  const U16* places;
  U32* cursors;
  const U32* rowStarts;
  Record* records;
  Strays strays;
};

struct ModelKernels {
  bool mayStray;  ///< If not, `strays` is not used.
  void (*encode)(const Launcher&, const FrameHeader&, const TrackEncoding&);
  void (*decode)(const Launcher&, const FrameHeader&, const TrackDecoding&);
};

namespace helix {
ModelKernels kernels();
}
namespace o2 {
ModelKernels kernels();
}

/// Those of a checked header's model. A frame without one has no tracks, so any will do.
inline ModelKernels kernelsFor(const FrameHeader& header) {
  return header.hasO2Model() ? o2::kernels() : helix::kernels();
}

}  // namespace tpczip::detail::model
