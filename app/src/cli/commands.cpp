#include "cli/commands.hpp"

namespace tpczip::app {
namespace {

constexpr Flag kFindTracks{"--find-tracks", "compression.find_tracks", nullptr,
                           "Link unattached clusters into tracks, for a smaller file"};
constexpr Flag kVariant{"--o2-variant", "o2.variant", "NAME",
                        "O2's track model: auto (the default), standard, angles-2026 or no-clamps"};
constexpr Flag kDictionary{"--dictionary", "o2.dictionary", "PATH",
                           "A dictionary for old CTF files, or a folder of them; may be repeated", true};
constexpr Flag kField{"--solenoid-bz", "expect.solenoid_bz", "KG",
                      "The field in kilogauss, for O2's files that lack it"};
constexpr Flag kLength{"--max-time-bin", "expect.max_time_bin", "N", "The last time bin, for O2's files that lack it"};
constexpr Flag kAcceptInexact{"--accept-inexact", "o2.accept_inexact", nullptr,
                              "Also take clusters of O2's that do not decode exactly"};
constexpr Flag kFormatOfSkim{"--format", "format", "NAME",
                             "ctf writes a CTF file, whatever the input and the output's name"};
constexpr Flag kWindows{"--windows", "windows", "FILE",
                        "The windows to keep: text, or a ROOT file in the form of an AO2D"};
constexpr Flag kDriftSpeed{"--drift-speed", "skim.drift_speed", "CM/US", "The run's drift speed, for a skim"};
constexpr Flag kTimeOffset{"--time-offset", "skim.time_offset", "US", "The run's time offset, for a skim"};

}  // namespace

std::vector<Command> commands() {
  using config::Task;
  const Preset archive = archivePreset();
  const Flag encoding = encodingFlag();
  const Flag salvage{"--salvage", "salvage", nullptr, "Write the intact frames of a damaged file"};
  const Flag dropUnplaced{"--drop-unplaced", "drop_unplaced", nullptr,
                          "Leave out what the output has no place for, with a warning"};
  const Flag json{"--json", "json", nullptr, "Print JSON in place of tables"};

  return {
      {Task::compress,
       "Compress cluster files, without loss unless the job asks for it",
       {archive},
       {encoding, kFindTracks, salvage, dropUnplaced, kVariant},
       "  tpczip compress clusters.h5 -o compressed.h5\n"
       "  tpczip compress 'frames/*.h5' -o archive/ --archive --lossy --set compression.charge_bits=5"},
      {Task::decompress,
       "Turn compressed files and CTF files back into cluster files",
       {},
       {{"--with-tracks", "decompression.with_tracks", nullptr, "Also write the stored tracks and their hits"},
        salvage,
        kAcceptInexact,
        kVariant,
        kDictionary,
        kField,
        kLength},
       "  tpczip decompress compressed.h5 -o decoded.h5 --with-tracks\n"
       "  tpczip decompress archive/ -o decoded/ --frames tf0..tf9 --set decompression.sectors=0,18"},
      {Task::repack,
       "Change the encoding of compressed files; the columns stay",
       {archive},
       {encoding, kFindTracks, salvage, dropUnplaced},
       "  tpczip repack compressed.h5 -o small.h5 --encoding ans"},
      {Task::verify,
       "Check compressed files",
       {},
       {{"--against", "against", "ORIGINAL", "Also compare with the original file, or a folder of originals"}},
       "  tpczip verify compressed.h5 --against clusters.h5"},
      {Task::inspect,
       "Show a file's headers, settings, sizes and entropies",
       {},
       {json, kVariant, kDictionary, kField, kLength},
       "  tpczip inspect compressed.h5 --json"},
      {Task::simulate,
       "Write a cluster file of simulated frames",
       {},
       {{"--clusters", "simulation.clusters", "N", "Clusters in each frame (default 1000000)"},
        {"--frames", "simulation.frames", "K", "Frames in the file (default 1)"},
        {"--seed", "simulation.seed", "S", "The same seed gives the same frames (default 1)"},
        {"--solenoid-bz", "simulation.solenoid_bz", "KG", "The field in kilogauss (default -5.00668)"},
        {"--triggered", "simulation.triggered", nullptr, "Put all collisions at time 0"}},
       "  tpczip simulate -o clusters.h5 --clusters 2e6 --frames 3 --seed 7"},
      {Task::tune,
       "Try a grid of settings on a frame, and show size against loss",
       {},
       {json, kFindTracks},
       "  tpczip tune clusters.h5 --set tune.charge_bits=3,4,5 --set tune.sort_order=time,pad"},
      {Task::importO2,
       "Convert O2's CTF files, flat buffers and frame dumps to HDF5",
       {archive},
       {encoding, kFindTracks, salvage, kVariant, kDictionary, kField, kLength},
       "  tpczip import o2_ctf_run.root -o run.h5\n"
       "  tpczip import clusters.o2bin -o clusters.h5 --solenoid-bz -5.00668 --max-time-bin 0"},
      {Task::exportO2,
       "Restore a CTF file, or write HDF5 frames as a new one or as O2's flat buffers",
       {},
       {salvage,
        {"--format", "format", "NAME", "ctf or buffer; by default the CTF file, if the archive holds one"},
        {"--o2-modes", "o2.modes", "N", "The compression modes that O2 will decode with (default 7)"},
        kVariant,
        {"--run", "labels.run", "N", "The run number, for frames of a new CTF file that have none"},
        {"--first-orbit", "labels.first_orbit", "N", "The first orbit of the first such frame"},
        {"--creation-time", "labels.creation_time", "MS", "Its time, in milliseconds since 1970"}},
       "  tpczip export run.h5 -o again.root\n"
       "  tpczip export run.h5 -o - | sha256sum\n"
       "  tpczip export run.h5 --frames tf3..tf7 -o some.root --format ctf\n"
       "  tpczip export decoded.h5 --frames tf0 -o clusters.o2bin"},
      {Task::estimate,
       "Foretell what import or compress would save, from a sample of the frames",
       {archive},
       {{"--sample", "estimate.sample", "SHARE", "The share of the frames to try (default 0.1, but 20 to 200 frames)"},
        json,
        encoding,
        kFindTracks,
        dropUnplaced,
        kVariant,
        kDictionary,
        kField,
        kLength},
       "  tpczip estimate 'ctf/**/*.root' --dictionary dictionaries/\n"
       "  tpczip estimate frames/ --archive --lossy --sample 0.02"},
      {Task::skim,
       "Keep of CTF files, or of their archives, only what can belong to some windows of time",
       {archive},
       {kWindows, kDriftSpeed, kTimeOffset, kFormatOfSkim, encoding, kFindTracks, salvage, kAcceptInexact, kVariant,
        kDictionary, kField, kLength},
       "  tpczip skim run.root -o skimmed.root --windows ranges.root --drift-speed 2.58 --time-offset 1.457\n"
       "  tpczip skim ctf/ -o skimmed/ --archive --config run.json --set skim.max_eta=0.9"},
  };
}

std::vector<Flag> commonFlags() {
  return {{"--threads", "execution.threads", "N", "Threads of this process (default: all of its cores)"},
          {"--report", "report", "FILE", "Write the JSON report"},
          {"--overwrite", "overwrite", nullptr, "Write outputs anew, even if they exist"},
          {"--dry-run", "dry_run", nullptr, "Check the job, print the plan and its memory, and write nothing"},
          {"-q,--quiet", "quiet", nullptr, "Print no progress and no summary"}};
}

std::vector<Preset> commonPresets() {
  return {
      {"--overwrite-stale", {{"overwrite", "stale"}}, "Write anew those outputs whose input or settings have changed"}};
}

Preset losslessPreset() {
  return {"--lossless",
          {{"compression.truncate", "false"}, {"compression.rejection", "none"}},
          "Reject and truncate nothing, whatever the other keys say"};
}

Preset lossyPreset() {
  return {"--lossy",
          {{"compression.truncate", "true"}, {"compression.rejection", "A"}},
          "Start from O2's settings, which drop some clusters, and round and cap charges and widths"};
}

std::vector<Flag> inputFlags() {
  return {{"--input-list", "input_list", "FILE", "A file with more inputs, one a line"},
          {"--input-root", "input_root", "FOLDER", "Outputs keep their input's path below this folder"},
          {"--frames", "frames", "NAMES", "Only these frames, such as tf0,tf5..tf9"},
          {"--shard", "shard", "I/N", "Do share I of N of the files, counting from 0"}};
}

Preset archivePreset() {
  return {"--archive",
          {{"storage.encoding", "ans"}, {"compression.verify", "true"}},
          "The smallest files, each frame decoded before it is written"};
}

std::vector<Flag> codingFlags() {
  return {kFindTracks, kVariant,    kDictionary, kField,        kLength,
          kWindows,    kDriftSpeed, kTimeOffset, kFormatOfSkim, kAcceptInexact};
}

Flag encodingFlag() {
  return {"--encoding", "storage.encoding", "NAME", "columns or ans; the default is columns, and ans for a CTF file"};
}

std::vector<Flag> outputFlags() {
  return {{"-o,--output", "output", "OUT", "The output file, or a folder; for export, - is standard output"}};
}

}  // namespace tpczip::app
