#pragma once

#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {

/// For an archive that does not know its own.
config::Path nameOfCtfFileFor(const config::Path& archive);

bool selectsAll(const config::Job& job, const std::vector<std::string>& frames);

/// Whether `export` gives a CTF file, and not buffers, for an input that may hold one.
bool exportsCtfFile(const config::Job& job, const std::function<bool()>& holdsCtfFile);

/// The job's encoding, or else the one that suits the input.
config::Encoding encodingFor(const config::Job& job, const config::Path& input);

/// Where `export` puts a frame's buffer, if the input has `nFrames`.
config::Path pathOfBuffer(const PlannedFile& file, const std::string& frame, std::size_t nFrames);

/// The files' indices, largest input first.
std::vector<std::size_t> largestFirst(const std::vector<PlannedFile>& files);

}  // namespace tpczip::jobs
