#include "decompress/tracks.hpp"

#include "model/models.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {

TrackOutcome decodeTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                          const AttachedPlaces& attached, const U32* rowStarts, Record* records) {
  const Stage stage = launcher.stage("decodeTracks");
  const model::ModelKernels kernels = model::kernelsFor(compressed.header);
  const model::Strays strays = kernels.mayStray ? model::noStrays(launcher, attached.kept) : model::Strays{};
  kernels.decode(launcher, compressed.header,
                 {attachedOf(compressed), tracks.starts, attached.kept, attached.places, attached.cursors, rowStarts,
                  records, strays});
  return kernels.mayStray ? TrackOutcome{launcher.fetch(strays.counts), strays.keptLengths} : TrackOutcome{};
}

void restoreTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& kept,
                   const DeviceFrame& frame) {
  const Stage stage = launcher.stage("restoreTracks");
  const AttachedPointers columns = attachedOf(compressed);
  float* const qPt = frame.qPt.data();
  U32* const nHits = frame.nHits.data();
  forEach(
      launcher, "tpczip::restoreTracks", static_cast<U32>(frame.qPt.size()), KOKKOS_LAMBDA(std::size_t track) {
        qPt[track] = static_cast<float>((columns.qPt[track] - 127) * 20.0 / 127);
        nHits[track] = kept.length(static_cast<U32>(track));
      });
  launcher.fill(frame.ok.data(), 1, frame.ok.size());
  launcher.fill(frame.looper.data(), 0, frame.looper.size());
  launcher.fill(frame.hitState.data(), 0, frame.hitState.size());
}

}  // namespace tpczip::detail
