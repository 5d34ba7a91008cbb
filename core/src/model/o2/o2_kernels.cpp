#include "model/model_kernels.hpp"
#include "model/o2/tables.hpp"

namespace tpczip::detail::model::o2 {
namespace {

Model o2OnDevice(const Launcher& launcher, const FrameHeader& header) {
  static const Tables kStandard = tablesOf(false);
  static const Tables kFused = tablesOf(true);
  auto* const tables = launcher.scratch<Tables>("o2Tables", 1);
  launcher.copyToDevice(tables, header.trackModel == kTrackModelO2Angles2026 ? &kFused : &kStandard, sizeof(Tables));
  const bool clamps = header.trackModel != kTrackModelO2NoClamps;
  const StandardFloatMode mode;
  // Volatile, so that the product is taken while that mode holds.
  const volatile float field = header.solenoidBz * 0x1.3a5aecp-12F;
  return {tables, Real(field), clamps ? 0U : 1024U, timeLimitOf(clamps ? header.maxTimeBin : 0)};
}

}  // namespace

ModelKernels kernels() { return kernelsOf<o2OnDevice>(); }

}  // namespace tpczip::detail::model::o2
