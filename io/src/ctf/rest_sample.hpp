#pragma once

#include <cstdint>

#include "ctf/archive_plan.hpp"
#include "ctf/ctf_file.hpp"
#include "tpczip/frame_sink.hpp"

namespace tpczip::detail::ctf {

/// The bytes that count as a frame's own in an estimate: its payloads without their dictionaries. Those vary much, and
/// take next to nothing in an archive.
std::uint64_t codedBytesOf(const Entry& entry);

/// Widens the plan's cuts until what lies between them is only a sample of the rest. A small rest
/// stays whole. Gives the sizes that follow from that.
RestSample cutDownToSample(ArchivePlan& plan, CtfFile& file);

}  // namespace tpczip::detail::ctf
