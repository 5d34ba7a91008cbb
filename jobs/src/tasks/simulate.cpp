#include "simulate/simulate.hpp"

#include "tasks/file_task.hpp"
#include "tasks/slot.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::jobs {
namespace {

constexpr std::string_view kSimulatedPrefix = "tf";

class SimulateTask : public FileTask {
 public:
  explicit SimulateTask(const TaskSetup& setup) : FileTask(setup) {
    detail::within(file().name(), [&] { detail::checkSimulationSettings(job().simulation); });
    willWrite(FileFormat::clusters);
  }

  std::vector<std::string> chooseFrames() override {
    std::vector<std::string> names(job().simulatedFrames, std::string(kSimulatedPrefix));
    for (std::size_t i = 0; i < names.size(); ++i) names[i] += std::to_string(i);
    return names;
  }

  MemoryNeed examineFrame(const std::string& /*name*/) override {
    const std::uint64_t bytes = job().simulation.clusters * detail::kSimulationBytesPerCluster;
    return {bytes, bytes, job().simulation.clusters};
  }

  void code(Slot& slot, Workspace& /*workspace*/) override {
    const std::uint64_t index = std::stoull(slot.result.name.substr(kSimulatedPrefix.size()));
    timed(slot.result.seconds.transform, [&] { detail::simulate(job().simulation, index, slot.frame.host()); });
    slot.result.clusters.input = slot.frame.host().time.size();
  }
};

}  // namespace

std::unique_ptr<FileTask> simulateTask(const TaskSetup& setup) { return std::make_unique<SimulateTask>(setup); }

}  // namespace tpczip::jobs
