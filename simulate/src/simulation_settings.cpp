#include "tpczip/detail/simulation_settings.hpp"

#include <sstream>

#include "tpczip/error.hpp"
#include "tpczip/header.hpp"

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
  checkLimits({.clusters = settings.clusters});
  checkSimulationRange("solenoid_bz", settings.solenoidBz, -100, 100);
  checkSimulationRange("gain", settings.gain, 0.01, 100);
  checkSimulationRange("noise_share", settings.noiseShare, 0, 1);
  checkSimulationRange("occupancy", settings.occupancy, 0.001, 1000);
}

}  // namespace tpczip::detail
