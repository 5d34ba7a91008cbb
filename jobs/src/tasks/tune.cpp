#include <cmath>

#include "report/text.hpp"
#include "statistics/tuning.hpp"
#include "tasks/file_task.hpp"
#include "tasks/slot.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/truncated.hpp"

namespace tpczip::jobs {
namespace {

/// How often each value of a field occurs.
using Spectrum = std::vector<std::uint64_t>;
using Spectra = std::array<Spectrum, kTruncatedFields.size()>;

template <class View>
Spectrum spectrumOf(const View& column) {
  Spectrum spectrum(std::size_t{1} << (8 * sizeof(typename View::value_type)));
  for (std::size_t i = 0; i < column.size(); ++i) ++spectrum[column(i)];
  return spectrum;
}

/// The true values of the clusters that survive the rejection of `settings`.
Spectra spectraOfSurvivors(CompressionSettings settings, Slot& slot, Workspace& workspace) {
  settings.truncate = settings.differences = settings.trackModel = false;
  compress(slot.exec, slot.frame.device(), settings, workspace, slot.columns.device());
  slot.columns.download(slot.exec);
  slot.waitForCopies();
  const HostCompressedFrame& columns = slot.columns.host();
  return {spectrumOf(columns.qTotU), spectrumOf(columns.qMaxU), spectrumOf(columns.sigmaPadU),
          spectrumOf(columns.sigmaTimeU)};
}

template <class Value>
TruncationError errorOf(const Spectrum& spectrum, const CompressionSettings& settings, Value Cluster::* field) {
  auto count = static_cast<double>(spectrum[0]);
  double sum = 0;
  double squares = 0;
  for (std::uint32_t value = 1; value < spectrum.size(); ++value) {
    Cluster cluster{};
    cluster.*field = static_cast<Value>(value);
    const double error = static_cast<double>(detail::truncated(cluster, settings).*field) / value - 1;
    const auto weight = static_cast<double>(spectrum[value]);
    count += weight;
    sum += weight * error;
    squares += weight * error * error;
  }
  return {ratioOf(sum, count), std::sqrt(ratioOf(squares, count))};
}

TunePoint measurePoint(const CompressionSettings& settings, const Spectra& spectra, Slot& slot, Workspace& workspace) {
  const ExecSpace& exec = slot.exec;
  DeviceCompressedFrame& columns = slot.columns.device();
  timed(slot.result.seconds.transform, [&] { compress(exec, slot.frame.device(), settings, workspace, columns); });
  timed(slot.result.seconds.coding, [&] { encodeAns(exec, columns, workspace, slot.coded.device()); });
  return {.settings = settings,
          .bytes = slot.coded.device().view.size(),
          .rejected = columns.header.nRejectedClusters,
          .errors = {errorOf(spectra[0], settings, &Cluster::qTot), errorOf(spectra[1], settings, &Cluster::qMax),
                     errorOf(spectra[2], settings, &Cluster::sigmaPad),
                     errorOf(spectra[3], settings, &Cluster::sigmaTime)}};
}

class TuneTask : public FileTask {
 public:
  explicit TuneTask(const TaskSetup& setup) : FileTask(setup), grid_(gridOf(job())) {
    openInput(Formats::ofTpczip, FileKind::clusters);
  }

  /// The first frame, unless the job selects some.
  std::vector<std::string> chooseFrames() override {
    std::vector<std::string> names = FileTask::chooseFrames();
    if (!job().frames && !names.empty()) names.resize(1);
    return names;
  }

  MemoryNeed examineFrame(const std::string& name) override { return needToCompress(job(), examineClusters(name)); }

  void code(Slot& slot, Workspace& workspace) override {
    TunedFrame frame{.name = slot.result.name, .clusters = slot.result.clusters.input, .points = {}};
    Spectra spectra;
    detail::TrackCharges charges;
    const CompressionSettings* last = nullptr;
    for (const CompressionSettings& settings : grid_) {
      if (last == nullptr || last->rejection != settings.rejection || last->rejectQPtB5 != settings.rejectQPtB5) {
        spectra = spectraOfSurvivors(settings, slot, workspace);
        charges = detail::TrackCharges(slot.frame.host(), settings);
      }
      frame.points.push_back(measurePoint(settings, spectra, slot, workspace));
      frame.points.back().dedx = charges.changeUnder(settings);
      last = &settings;
    }
    tuned_.push_back(std::move(frame));
  }

  void finish(const SourceRecord& /*source*/, FileResult& result) override {
    result.findings = describeTuning(file().name(), tuned_);
  }

 private:
  std::vector<CompressionSettings> grid_;
  std::vector<TunedFrame> tuned_;  ///< The kernels' thread's, until `finish`.
};

}  // namespace

std::unique_ptr<FileTask> tuneTask(const TaskSetup& setup) { return std::make_unique<TuneTask>(setup); }

}  // namespace tpczip::jobs
