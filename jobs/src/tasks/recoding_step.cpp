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

}  // namespace tpczip::jobs
