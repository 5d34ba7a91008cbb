#include "models/model_kernels.hpp"
#include "models/o2/tables.hpp"

namespace tpczip::detail::model {
namespace o2 {
namespace {

Model o2OnDevice(const Context& context, const FrameHeader& header, const ModelScratch& scratch) {
  static const Tables kStandard = tablesOf(false);
  static const Tables kFused = tablesOf(true);
  static_assert(sizeof(Tables) <= ModelScratch::kTableBytes);
  const UnmanagedView<U8> room = slice(scratch.tables, 0, sizeof(Tables));
  context.copyToDevice(room, header.trackModel == kTrackModelO2Angles2026 ? &kFused : &kStandard);
  const bool clamps = header.trackModel != kTrackModelO2NoClamps;
  const StandardFloatMode mode;
  // Volatile, so that the product is taken while that mode holds.
  const volatile float field = header.solenoidBz * 0x1.3a5aecp-12F;
  return {viewAs<const Tables>(room), Real(field), clamps ? 0U : 1024U, timeLimitOf(clamps ? header.maxTimeBin : 0)};
}

/// It takes its times modulo 2^24, and any qPtA.
void checkO2Columns(Checks& checks, const DeviceCompressedFrame& compressed) {
  checks.allBelow("sliceLegDiffA", compressed.sliceLegDiffA, 2 * kSectors, "the sectors, on either leg");
}

}  // namespace
}  // namespace o2

ModelKernels o2Kernels() { return kernelsOf<o2::o2OnDevice>(kTrackModelO2, kTrackModelO2NoClamps, o2::checkO2Columns); }

}  // namespace tpczip::detail::model
