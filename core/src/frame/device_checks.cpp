#include "frame/device_checks.hpp"

#include "cluster/record.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

void Checks::none(const Scalar& first, std::function<std::string(U32)> fault) {
  verdicts_.emplace_back([first, fault = std::move(fault), context = context_] {
    if (const auto entry = foundIndex(*context, first)) failData(fault(*entry));
  });
}

void Checks::some(const Scalar& first, const char* fault) {
  verdicts_.emplace_back([=, context = context_] {
    if (!foundIndex(*context, first)) failData(fault);
  });
}

void Checks::equal(const std::string& name, const Scalar& sum, U64 total, const char* what) {
  verdicts_.emplace_back([=, context = context_] {
    if (context->valueOf(sum) == total) return;
    failData(name + ": adds up to " + std::to_string(context->valueOf(sum)) + ", but there are " +
             std::to_string(total) + " " + what);
  });
}

void Checks::finish() const {
  for (const auto& verdict : verdicts_) verdict();
}

ColumnLayout checkCounts(const Context& context, Checks& checks, const DeviceCompressedFrame& compressed,
                         const ColumnLayout::Starts& starts) {
  const FrameHeader& header = compressed.header;
  const UnmanagedView<const U16> lengths = compressed.nTrackClusters;
  const Scalar empty = firstWhere(
      context, "tpczip::check::emptyTracks", lengthOf(lengths),
      KOKKOS_LAMBDA(std::size_t track) { return lengths(track) == 0; });
  checks.none(empty, [](U32 track) {
    return "nTrackClusters: entry " + std::to_string(track) + " is 0, but a stored track has clusters";
  });
  return {checks.addUp("nTrackClusters", lengths, starts.tracks, header.nAttachedClusters, "attached clusters"),
          checks.addUp("nSliceRowClusters", compressed.nSliceRowClusters, starts.rows, header.nUnattachedClusters,
                       "unattached clusters")};
}

void checkTrackTimes(Checks& checks, const DeviceCompressedFrame& compressed) {
  checks.allBelow("timeA", compressed.timeA, kTimeLimit, "2^24");
  checks.allBelow("timeResA", compressed.timeResA, kTimeLimit, "2^24");
}

void checkRowTimes(Checks& checks, const DeviceCompressedFrame& compressed) {
  checks.allBelow("timeDiffU", compressed.timeDiffU, kTimeLimit, "2^24");
}

}  // namespace tpczip::detail
