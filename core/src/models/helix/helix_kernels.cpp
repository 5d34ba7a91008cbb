#include <array>
#include <cmath>

#include "models/helix/helix_model.hpp"
#include "models/model_kernels.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail::model {
namespace helix {
namespace {

constexpr I32 rowsPerCmAt(U32 row) {
  if (row < 63) return 341;
  if (row < 97) return 256;
  return row < 127 ? 213 : 171;
}

/// All positions, then all scales.
constexpr std::array<U32, std::size_t{2} * kRows> packedRows() {
  std::array<U32, std::size_t{2} * kRows> words{};
  for (U32 index = 0; index < kRows; ++index) {
    const I32 width = geometry::kPadWidth[index];
    const Row row = Row::of((geometry::kRowX[index] * 128 + 5000) / 10000, geometry::kPadCount[index],
                            rowsPerCmAt(index), (width * 16384 + 5000) / 10000, (20480000 + width / 2) / width);
    words[index] = row.position;
    words[kRows + index] = row.scales;
  }
  return words;
}

Model helixOnDevice(const Context& context, const FrameHeader& header, const ModelScratch& scratch) {
  return modelOnDevice(context, header.solenoidBz, viewAs<U32>(scratch.tables));
}

void checkHelixColumns(Checks& checks, const DeviceCompressedFrame& compressed) {
  checkTrackTimes(checks, compressed);
  checks.allBelow("sliceLegDiffA", compressed.sliceLegDiffA, kSectors, "the number of sectors");
  checks.allBelow("qPtA", compressed.qPtA, 255, "254 stands for qPt = 20");
}

}  // namespace

Model modelOnDevice(const Context& context, float solenoidBz, UnmanagedView<U32> room) {
  static constexpr auto kWords = packedRows();
  const auto words = slice(room, 0, kWords.size());
  context.copyToDevice(viewAs<U8>(words), kWords.data());
  // The product is exact, so no compiler flag can change it.
  const double gauss = clamped(static_cast<double>(solenoidBz) * 1000, -20000.0, 20000.0);
  return {words, static_cast<I32>(std::lround(gauss))};
}

}  // namespace helix

ModelKernels helixKernels() {
  return kernelsOf<helix::helixOnDevice>(kTrackModel, kTrackModel, helix::checkHelixColumns);
}

}  // namespace tpczip::detail::model
