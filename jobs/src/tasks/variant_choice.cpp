#include "tasks/variant_choice.hpp"

#include <cmath>

#include "tasks/steps.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/witnesses.hpp"

namespace tpczip::jobs {
namespace {

/// A wrong variant moves about one attached cluster in 400. If so many show no difference, more will not.
constexpr std::uint64_t kMostClustersTried = 20'000'000;

void addWitnesses(const Witnesses& more, Witnesses& sum) {
  sum = {sum.nWitnesses + more.nWitnesses, sum.nOffCentre + more.nOffCentre,
         sum.nControlWitnesses + more.nControlWitnesses, sum.nControlOffCentre + more.nControlOffCentre};
}

bool hasOnlyOneFrame(const FrameSource& source) { return source.info().frames.size() == 1; }

void putVariantInHeaders(O2Variant variant, Slot& slot) {
  for (FrameHeader* header : {&slot.host.info.header, &slot.columns.host().header, &slot.columns.device().header}) {
    if (header->hasO2Model()) header->trackModel = trackModelOf(variant);
  }
}

Witnesses witnessesWith(O2Variant variant, const DecompressionSettings& settings, Slot& slot, Workspace& workspace) {
  putVariantInHeaders(variant, slot);
  adoptColumns(slot.exec, slot.columns.device(), settings, workspace, slot.frame.device());
  return countWitnesses(slot.exec, slot.columns.device(), slot.frame.device(), workspace);
}

/// The witnesses of the frames so far, with each variant.
class VariantTrial {
 public:
  /// Decodes the slot's columns only with those variants that can make a difference. Gives the witnesses of the last.
  Witnesses add(const DecompressionSettings& settings, Slot& slot, Workspace& workspace, bool isLast) {
    Witnesses last;
    const auto with = [&](O2Variant variant) { return last = witnessesWith(variant, settings, slot, workspace); };
    const Witnesses standard = with(O2Variant::standard);
    const bool hasClamped = slot.columns.device().header.nClampedClusters != 0;
    const bool isSettled = standard.nWitnesses == 0 || (isLast && standard_.nOffCentre + standard.nOffCentre == 0);
    const Witnesses angles = isSettled ? standard : with(O2Variant::angles2026);
    const Witnesses noClamps = isSettled || !hasClamped ? standard : with(O2Variant::noClamps);
    addWitnesses(standard, standard_);
    addWitnesses(angles, angles_);
    addWitnesses(noClamps, noClamps_);
    return last;
  }

  [[nodiscard]] bool isClear() const {
    constexpr double kDeviations = 5;
    const auto standard = static_cast<double>(standard_.nOffCentre);
    const auto angles = static_cast<double>(angles_.nOffCentre);
    return standard_.showInexact() != angles_.showInexact() ||
           std::abs(standard - angles) > kDeviations * std::sqrt(standard + angles);
  }

  [[nodiscard]] O2Variant best() const {
    // O2's own decoder clamps, so doing without is better only if it leaves nothing to doubt.
    if (standard_.showInexact() && angles_.showInexact() && !noClamps_.showInexact()) return O2Variant::noClamps;
    return angles_.nOffCentre < standard_.nOffCentre ? O2Variant::angles2026 : O2Variant::standard;
  }

 private:
  Witnesses standard_;
  Witnesses angles_;
  Witnesses noClamps_;
};

}  // namespace

O2Variant chooseO2Variant(const config::Job& job, FrameSource& source, std::uint64_t memoryBytes,
                          const TrialRunner& runTrial) {
  if (const std::optional<O2Variant> named = config::variantNamedBy(job.o2Variant)) return *named;
  if (const std::optional<O2Variant> recorded = source.info().o2Variant) return *recorded;
  if (!source.info().isFromO2 || source.info().kind != FileKind::compressed || hasOnlyOneFrame(source))
    return O2Variant::standard;
  const std::vector<std::string>& frames = source.info().frames;
  VariantTrial trial;
  std::uint64_t tried = 0;
  for (std::uint64_t frame = 0; frame < frames.size() && tried < kMostClustersTried && !trial.isClear(); ++frame) {
    try {
      const CompressedFrameInfo info = source.compressedInfo(frames[frame]);
      const MemoryNeed need = needToDecompress(job, info);
      if (!info.header.hasO2Model() || info.header.nTracks == 0 || need.total > memoryBytes) continue;
      const std::uint64_t attached = info.header.nAttachedClusters;
      const bool isLast = frame + 1 == frames.size() || tried + attached >= kMostClustersTried;
      const auto read = [&](Slot& slot) {
        slot.host.name = frames[frame];
        source.peek(slot.host);
        slot.columns.upload(slot.exec);
      };
      runTrial(need, read, [&](Slot& slot, Workspace& workspace) { trial.add({}, slot, workspace, isLast); });
      tried += attached;
    } catch (const Error& error) {
      // The frame fails in its own turn, if the job selects it. A fault of the system may not come again.
      if (error.kind() == ErrorKind::io) throw;
    }
  }
  return trial.best();
}

void setO2Variant(O2Variant chosen, bool isNamed, const FrameSource& source, Slot& slot) {
  const FrameHeader& header = slot.host.info.header;
  const bool hasItsVariant = slot.host.info.isInRest;
  if (!hasItsVariant) putVariantInHeaders(chosen, slot);
  slot.needsVariant = !isNamed && !source.info().o2Variant && !hasItsVariant && hasOnlyOneFrame(source) &&
                      header.hasO2Model() && header.nTracks != 0;
}

Witnesses adoptWithBestVariant(const DecompressionSettings& settings, Slot& slot, Workspace& workspace) {
  VariantTrial trial;
  const Witnesses last = trial.add(settings, slot, workspace, true);
  if (slot.columns.device().header.trackModel == trackModelOf(trial.best())) return last;
  return witnessesWith(trial.best(), settings, slot, workspace);
}

}  // namespace tpczip::jobs
