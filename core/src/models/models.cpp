#include "models/models.hpp"

#include <array>

#include "execution/loops.hpp"

namespace tpczip::detail::model {

ModelKernels helixKernels();
ModelKernels o2Kernels();

namespace {

/// A frame without a model has no tracks, so the first will do for it.
const ModelKernels& kernelsFor(U32 id) {
  static const std::array kModels{helixKernels(), o2Kernels()};
  for (const ModelKernels& model : kModels) {
    if (id == 0 || (id >= model.firstId && id <= model.lastId)) return model;
  }
  throw Error(ErrorKind::tooNew, "trackModel: model " + std::to_string(id) +
                                     " is too new for this release, which knows models up to " +
                                     std::to_string(kModels.back().lastId));
}

void clearStrays(const Context& context, const Segments& tracks, const Strays& strays) {
  forEach(
      context, "tpczip::strays::clear", tracks.count, KOKKOS_LAMBDA(U32 track) {
        strays.keptLengths(track) = tracks.length(track);
        strays.clamped(track) = 0;
      });
}

StrayCounts countStrays(const Context& context, const Segments& tracks, const Strays& strays) {
  const auto lost = KOKKOS_LAMBDA(U32 track) { return tracks.length(track) - strays.keptLengths(track); };
  const auto clamped = KOKKOS_LAMBDA(U32 track) { return strays.clamped(track); };
  return {sumOver(context, "tpczip::strays::lost", tracks.count, lost),
          sumOver(context, "tpczip::strays::clamped", tracks.count, clamped)};
}

template <class Run>
StrayCounts withStrays(const Context& context, const ModelKernels& model, const Segments& tracks, const Strays& strays,
                       const Run& run) {
  if (model.mayStray) clearStrays(context, tracks, strays);
  if (tracks.count != 0) run();
  return model.mayStray ? countStrays(context, tracks, strays) : StrayCounts{context.newScalar(), context.newScalar()};
}

}  // namespace

U32 idFor(const CompressionSettings& settings) {
  if (!settings.trackModel) return 0;
  return settings.model == TrackModel::o2 ? trackModelOf(settings.o2Variant) : kTrackModel;
}

void checkColumns(Checks& checks, const DeviceCompressedFrame& compressed) {
  kernelsFor(compressed.header.trackModel).checkColumns(checks, compressed);
}

StrayCounts encode(const Context& context, const FrameHeader& header, const TrackEncoding& job,
                   const ModelScratch& scratch) {
  const ModelKernels& model = kernelsFor(header.trackModel);
  context.fill(job.reach.words, 0);
  return withStrays(context, model, job.tracks, scratch.strays, [&] { model.encode(context, header, job, scratch); });
}

StrayCounts decode(const Context& context, const FrameHeader& header, const TrackDecoding& job,
                   const ModelScratch& scratch) {
  const ModelKernels& model = kernelsFor(header.trackModel);
  context.fill(job.reach.words, 0);
  return withStrays(context, model, job.kept, scratch.strays, [&] { model.decode(context, header, job, scratch); });
}

}  // namespace tpczip::detail::model

bool tpczip::detail::checkTrackModel(std::uint32_t id) { return model::kernelsFor(id).mayStray; }
