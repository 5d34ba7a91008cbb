#pragma once

#include "ctf/recipe.hpp"
#include "ctf/splices.hpp"
#include "ctf/writing/new_entry.hpp"
#include "tpczip/frame_data.hpp"

namespace tpczip::detail {

struct Baggage {
  ctf::CtfFrame ctf;  ///< The entry of a CTF file that the columns are from, or the payloads that they give again.
  ctf::NewEntry newEntry;
  ctf::Recipe recipe;
  ctf::Words splices;
  std::vector<ctf::SplicedBytes> spliced;  ///< What those give.
  HostFrame original;                      ///< What a check compares the clusters with.
};

inline Baggage& baggageOf(FrameData& frame) {
  if (!frame.baggage) frame.baggage = std::make_shared<Baggage>();
  return *frame.baggage;
}

}  // namespace tpczip::detail
