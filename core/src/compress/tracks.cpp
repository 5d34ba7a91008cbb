#include "compress/tracks.hpp"

#include "model/models.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

/// floor(qPt * 127/20 + 127.5), arranged so that no step rounds and no compiler flag can change it.
KOKKOS_INLINE_FUNCTION U8 packQPt(float qPt) {
  if (isNan(qPt)) return 127;
  const auto scaled = static_cast<I32>(Kokkos::floor(static_cast<double>(clamped(qPt, -20.0F, 20.0F)) * 127));
  return static_cast<U8>((scaled + 2550) / 20);
}

}  // namespace

const U32* encodeTracks(const Launcher& launcher, const Input& input, const StoredTracks& tracks,
                        const Record* attached, const DeviceCompressedFrame& compressed) {
  const Stage stage = launcher.stage("encodeTracks");
  const U32 count = tracks.clusters.count;
  U8* const packedQPt = compressed.qPtA.data();
  forEach(
      launcher, "tpczip::encodeTracks::qPt", count,
      KOKKOS_LAMBDA(std::size_t stored) { packedQPt[stored] = packQPt(input.qPt[tracks.inputTracks[stored]]); });

  const model::ModelKernels kernels = model::kernelsFor(compressed.header);
  const model::Strays strays = kernels.mayStray ? model::noStrays(launcher, tracks.clusters) : model::Strays{};
  const U32 stepMask = (compressed.header.nCompressionModes & kModeDifferences) != 0 ? ~U32{0} : 0;
  kernels.encode(launcher, compressed.header,
                 {tracks.clusters, tracks.slots.starts, attached, attachedOf(compressed), stepMask, strays});
  return kernels.mayStray && launcher.fetch(strays.counts).lost != 0 ? strays.keptLengths : nullptr;
}

}  // namespace tpczip::detail
