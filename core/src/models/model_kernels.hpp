#pragma once

#include "models/decoder_access.hpp"
#include "models/encoder_access.hpp"
#include "models/tracks_host.hpp"
#include "models/tracks_team.hpp"

// Makes a model's kernels, in both shapes and both directions. Each model does so in a file of its own, which can have
// its own compiler flags.
namespace tpczip::detail::model {

/// kOnDevice(context, header, scratch) gives the model for a frame.
template <auto kOnDevice, template <class, Kernels> class Access, class Job>
void runModel(const Context& context, const FrameHeader& header, const Job& job, const ModelScratch& scratch) {
  const auto model = kOnDevice(context, header, scratch);
  using Model = std::remove_const_t<decltype(model)>;
  const auto tracks = static_cast<U32>(header.nTracks);
  if (context.kernels() == Kernels::team) {
    runTracksInTeams(context, model, tracks, Access<Model, Kernels::team>{job}, scratch);
  } else {
    runTracksOnHost(context, model, tracks, Access<Model, Kernels::host>{job}, scratch);
  }
}

template <auto kOnDevice>
ModelKernels kernelsOf(U32 firstId, U32 lastId, void (*checkColumns)(Checks&, const DeviceCompressedFrame&)) {
  using Model = std::invoke_result_t<decltype(kOnDevice), Context, FrameHeader, ModelScratch>;
  return {firstId,
          lastId,
          Model::kMayStray,
          checkColumns,
          runModel<kOnDevice, EncoderAccess, TrackEncoding>,
          runModel<kOnDevice, DecoderAccess, TrackDecoding>};
}

}  // namespace tpczip::detail::model
