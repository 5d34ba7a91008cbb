#pragma once

#include "model/track_model.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail::model {

/// Puts the rows' constants on the device. `solenoidBz` is finite.
Detector detectorOnDevice(const Launcher& launcher, float solenoidBz);

}  // namespace tpczip::detail::model
