#include "report/frame_description.hpp"

#include "config/choices.hpp"
#include "report/inexactness.hpp"
#include "report/text.hpp"

namespace tpczip::jobs {
namespace {

std::string truncationOf(const FrameHeader& header) {
  const bool truncates = (header.nCompressionModes & kModeTruncate) != 0;
  if (!header.settingsKnown)
    return std::string(truncates ? "charges and widths" : "nothing") +
           ", by another program; what that rejected is unknown";
  if (!truncates) return "nothing";
  const auto kept = [](std::uint32_t bits) {
    return bits == 0 ? "not at all" : "to " + counted(bits, "significant bit");
  };
  if (header.bitsCharge == 0 && header.bitsWidth == 0) return "nothing";
  return "charges " + kept(header.bitsCharge) + ", widths " + kept(header.bitsWidth);
}

}  // namespace

void describeFrame(const CompressedFrameInfo& info, FrameResult& result) {
  const FrameHeader& header = info.header;
  result.witnesses = info.witnesses;
  result.digest = info.lacksDigest ? "" : hexText(header.digest);
  result.truncation = truncationOf(header);
  result.foundTracks = header.nFoundTracks;
  if (header.hasO2Model()) result.o2Variant = config::nameOf(variantOf(header.trackModel));
  result.clusters = {.input = header.nInputClusters,
                     .attached = header.nAttachedClusters,
                     .unattached = header.nUnattachedClusters,
                     .rejected = header.nRejectedClusters,
                     .lost = header.nLostClusters,
                     .clamped = header.nClampedClusters,
                     .cappedValues = header.nCappedValues};
}

std::vector<std::string> warningsAbout(const FrameResult& frame) {
  std::vector<std::string> warnings;
  if (const ClusterCounts& clusters = frame.clusters; clusters.lost != 0 || clusters.clamped != 0) {
    warnings.push_back("as in O2's decoder, " + counted(clusters.lost, "cluster") +
                       " lost at a failed step of the track model, and " + withCommas(clusters.clamped) +
                       " clamped into the row or the frame; a wrong field or --o2-variant can cause this");
  }
  if (const auto inexactness = inexactnessOf(frame)) warnings.push_back(inexactness->words);
  return warnings;
}

}  // namespace tpczip::jobs
