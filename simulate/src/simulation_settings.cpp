#include "tpczip/detail/simulation_settings.hpp"

#include <sstream>

#include "tpczip/error.hpp"
#include "tpczip/settings.hpp"

namespace tpczip::detail {
namespace {

void checkSimulationRange(const char* name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  std::ostringstream message;
  message << name << ": " << value << " is not between " << low << " and " << high;
  throw Error(ErrorKind::badArgument, message.str());
}

}  // namespace

void checkSimulationSettings(const SimulationSettings& settings) {
  if (settings.clusters > kMaxClusters) {
    throw Error(ErrorKind::limit, "clusters: " + std::to_string(settings.clusters) + " is over the limit of " +
                                      std::to_string(kMaxClusters) + " a frame");
  }
  checkSimulationRange("solenoid_bz", settings.solenoidBz, -100, 100);
  checkSimulationRange("gain", settings.gain, 0.01, 100);
  checkSimulationRange("noise_share", settings.noiseShare, 0, 1);
  checkSimulationRange("occupancy", settings.occupancy, 0.001, 1000);
}

}  // namespace tpczip::detail
