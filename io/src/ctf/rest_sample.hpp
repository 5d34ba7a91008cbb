#pragma once

#include "ctf/archive_plan.hpp"
#include "ctf/ctf_file.hpp"
#include "tpczip/frame_sink.hpp"

namespace tpczip::detail::ctf {

/// Widens the plan's cuts until what lies between them is only a sample of the rest. A small rest
/// stays whole. Gives the sizes that follow from that.
RestSample cutDownToSample(ArchivePlan& plan, CtfFile& file);

}  // namespace tpczip::detail::ctf
