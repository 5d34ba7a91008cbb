#pragma once

#include "model/decoder_port.hpp"
#include "model/encoder_port.hpp"
#include "model/track_lanes.hpp"
#include "model/track_teams.hpp"

// Makes a model's kernels, in both shapes and both directions. Each model does so in a file of its own, which can have
// its own compiler flags.
namespace tpczip::detail::model {

template <class Model>
void encodeWith(const Launcher& launcher, const Model& model, const TrackEncoding& job) {
  const EncoderPort<Model::kMayStray> port{job};
  if (launcher.teams()) {
    runInTeams(launcher, "tpczip::encodeTracks", model, job.tracks.count, port);
  } else {
    runInLanes(launcher, "tpczip::encodeTracks", model, TrackChunks::of(launcher, job.tracks.count), port);
  }
}

template <class Model>
void decodeWith(const Launcher& launcher, const Model& model, const TrackDecoding& job) {
  if (launcher.teams()) {
    runInTeams(launcher, "tpczip::decodeTracks", model, job.kept.count, DecoderPort<Model::kMayStray, true>{job});
  } else {
    runInLanes(launcher, "tpczip::decodeTracks", model, TrackChunks::of(launcher, job.kept.count),
               DecoderPort<Model::kMayStray, false>{job});
  }
}

/// kOnDevice(launcher, header) gives the model for a frame.
template <auto kOnDevice>
ModelKernels kernelsOf() {
  return {std::invoke_result_t<decltype(kOnDevice), Launcher, FrameHeader>::kMayStray,
          [](const Launcher& launcher, const FrameHeader& header, const TrackEncoding& job) {
            encodeWith(launcher, kOnDevice(launcher, header), job);
          },
          [](const Launcher& launcher, const FrameHeader& header, const TrackDecoding& job) {
            decodeWith(launcher, kOnDevice(launcher, header), job);
          }};
}

}  // namespace tpczip::detail::model
