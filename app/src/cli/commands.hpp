#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/config/job.hpp"

namespace tpczip::app {

/// A flag is a short way to set a job key.
struct Flag {
  const char* names;
  const char* key;
  const char* valueName;  ///< Null for a switch, which sets its key to true.
  const char* help;
  bool gathers = false;  ///< Each use adds to its key's list. Otherwise the last one wins.
};

/// A switch that sets several keys.
struct Preset {
  struct Setting {
    const char* key;
    const char* value;
  };
  const char* name;
  std::vector<Setting> settings;
  const char* help;
};

struct Command {
  config::Task task;
  const char* help;
  std::vector<Preset> presets;
  std::vector<Flag> flags;
  const char* examples;
};

std::vector<Command> commands();

/// The flags that every command takes, and those of the ones that read or write files.
std::vector<Flag> commonFlags();
std::vector<Preset> commonPresets();
std::vector<Flag> inputFlags();
std::vector<Flag> outputFlags();

/// The flags of `compress`, `import` and `skim` that the commands which run or audit a job file take too.
Preset losslessPreset();
Preset lossyPreset();
Preset archivePreset();
Flag encodingFlag();
std::vector<Flag> codingFlags();

}  // namespace tpczip::app
