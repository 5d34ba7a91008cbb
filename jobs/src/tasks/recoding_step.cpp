#include "tasks/recoding_step.hpp"

#include <optional>

#include "report/frame_description.hpp"
#include "report/inexactness.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

/// Otherwise O2's residuals are worth more than the clusters, since another variant or field may decode them better.
bool isBeyondDoubt(const FrameResult& frame) {
  if (frame.clusters.attached == 0) return true;
  return frame.clusters.lost == 0 && frame.clusters.clamped == 0 && frame.witnesses &&
         frame.witnesses->nWitnesses != 0 && !inexactnessOf(frame);
}

/// Gives new columns their digest and their witnesses, unless other variants of O2's model must be tried first.
bool adoptBySurvey(const detail::Survey& survey, Slot& slot) {
  if (slot.needsVariant && survey.witnesses.nOffCentre != 0) return false;
  FrameHeader& header = slot.columns.device().header;
  header.digest = survey.digest;
  slot.needsVariant = slot.host.info.lacksDigest = false;
  slot.host.info.header = header;
  if (header.hasO2Model()) slot.host.info.witnesses = survey.witnesses;
  describeFrame(slot.host.info, slot.result);
  return true;
}

bool surveyAsCheck(const config::Job& job, Slot& slot, Workspace& workspace) {
  const CompressedFrameInfo& info = slot.host.info;
  const auto agrees = [&](const detail::Survey& survey) {
    return survey.digest == info.header.digest && info.header.nLostClusters + info.header.nClampedClusters == 0 &&
           (!info.header.hasO2Model() || survey.witnesses == info.witnesses);
  };
  if (job.decoder != config::Decoder::reference) {
    const auto found = detail::surveyColumns(slot.exec, slot.columns.device(), workspace, slot.recoding);
    if (found && (info.lacksDigest ? adoptBySurvey(*found, slot) : agrees(*found))) return true;
  }
  decodeColumns(job, false, slot, workspace);
  return false;
}

}  // namespace

void decodeForPacking(const config::Job& job, Slot& slot, Workspace& workspace) {
  slot.mayRecode = false;
  if (!wouldRecode(job, slot.host.info.header)) return decodeColumns(job, false, slot, workspace);
  const auto survey = [&] { return detail::surveyColumns(slot.exec, slot.columns.device(), workspace, slot.recoding); };
  // Recoding needs the survey anyway, so most frames of an import are decoded only once.
  std::optional<detail::Survey> found;
  if (slot.host.info.lacksDigest && job.decoder != config::Decoder::reference) found = survey();
  if (!found || !adoptBySurvey(*found, slot)) {
    decodeColumns(job, false, slot, workspace);
    found = isBeyondDoubt(slot.result) ? survey() : std::nullopt;
  }
  slot.mayRecode = found && found->isReversible && isBeyondDoubt(slot.result);
}

bool unpackAndSurvey(const config::Job& job, Slot& slot, Workspace& workspace) {
  if (maySkipO2sDecoder(job, slot)) {
    // The checksum of the columns proves their clusters too.
    timed(slot.result.seconds.coding, [&] {
      detail::restoreRecoded(slot.exec, slot.host.info.header, slot.coded.device().view, workspace, slot.recoding,
                             slot.columns.device());
    });
    return true;
  }
  unpackColumns(slot, workspace);
  bool isSurveyed = false;
  timed(slot.result.seconds.transform, [&] { isSurveyed = surveyAsCheck(job, slot, workspace); });
  return isSurveyed;
}

}  // namespace tpczip::jobs
