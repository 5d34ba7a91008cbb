#pragma once

#include "frame/device_checks.hpp"
#include "frame/field_views.hpp"

// The track models as the stages see them. models.cpp lists them, and track_model.hpp says what one is made of.
//
// A new model is a folder here and an entry in that list, and a second, independent implementation in reference/ to
// check it. Ids that users see are in header.hpp. A model that users choose by name also needs a value of TrackModel,
// and its name in setting_names.hpp, config/job.schema.json and scripts/check/flags. What only O2's model needs is done
// where `hasO2Model()` is asked.
namespace tpczip::detail::model {

/// In the tag of an encoder's record, above its place: the cluster starts a leg, if the model knows legs.
inline constexpr U32 kNewLegTag = U32{1} << 16;

/// Where a model notes how far its tracks reach, while it has their hits in the cache.
struct ReachTable {
  UnmanagedView<U32> words;  ///< Of the index for selections. Empty if that is not wanted.
  /// Where each track starts among the attached clusters of its whole frame.
  UnmanagedView<const U32> trackStarts;
};

struct TrackEncoding {
  Segments tracks;                      ///< In the columns.
  UnmanagedView<const U32> slotStarts;  ///< Where each track's records begin.
  UnmanagedView<const Record> attached;
  AttachedViews columns;
  U32 stepMask;  ///< All ones with differences, else 0.
  ReachTable reach{};
};

struct TrackDecoding {
  AttachedViews columns;
  UnmanagedView<const U32> trackStarts;  ///< In the columns.
  Segments kept;  ///< The leading hits of each track, which are decoded. A record's tag counts these.
  UnmanagedView<const U16> places;
  UnmanagedView<U32> ranks;            ///< As in AttachedPlaces.
  UnmanagedView<const U32> rowStarts;  ///< If empty, the records keep the order of the columns.
  UnmanagedView<Record> records;
  ReachTable reach{};
};

/// For each track, what became of the hits that a model with `kMayStray` did not give back as they went in.
struct Strays {
  UnmanagedView<U32> keptLengths;  ///< Its hits before the first that was lost. All later ones are lost too.
  UnmanagedView<U32> clamped;
};

struct StrayCounts {
  Scalar lost;
  Scalar clamped;
};

/// A model's part of a direction's scratch.
struct ModelScratch {
  static constexpr std::size_t kTableBytes = 8 << 10;
  static constexpr std::size_t kWorkerBytes = 612 << 10;

  UnmanagedView<U8> workers;  ///< Shares memory with the buffers from `firstShared` on.
  UnmanagedView<U8> tables;
  Strays strays;

  ModelScratch(ScratchLayout& layout, U64 tracks, std::size_t firstShared)
      : workers(layout.sharedFrom<U8>(
            firstShared, layout.kernels == Kernels::host && tracks != 0 ? kWorkerBytes * layout.workers : 0)),
        tables(layout.buffer<U8>(kTableBytes)),
        strays{layout.buffer<U32>(tracks), layout.buffer<U32>(tracks)} {}
};

/// A model's entry in the list.
struct ModelKernels {
  U32 firstId;
  U32 lastId;
  bool mayStray;
  void (*checkColumns)(Checks&, const DeviceCompressedFrame&);
  void (*encode)(const Context&, const FrameHeader&, const TrackEncoding&, const ModelScratch&);
  void (*decode)(const Context&, const FrameHeader&, const TrackDecoding&, const ModelScratch&);
};

/// The id that `compress` writes.
U32 idFor(const CompressionSettings& settings);

// These serve a header that has been checked, with its model.

/// The ranges of the tracks' columns, as far as they depend on the model.
void checkColumns(Checks& checks, const DeviceCompressedFrame& compressed);
StrayCounts encode(const Context& context, const FrameHeader& header, const TrackEncoding& job,
                   const ModelScratch& scratch);
StrayCounts decode(const Context& context, const FrameHeader& header, const TrackDecoding& job,
                   const ModelScratch& scratch);

}  // namespace tpczip::detail::model
