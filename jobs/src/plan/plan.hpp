#pragma once

#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {

/// Whether `export` gives the CTF file, and not buffers, for an input that may hold one.
bool restoresCtfFile(const config::Job& job, const std::function<bool()>& holdsCtfFile);

/// The job's encoding, or else the one that suits the input.
config::Encoding encodingFor(const config::Job& job, const config::Path& input);

/// Where `export` puts a frame's buffer, if the input has `nFrames`.
config::Path pathOfBuffer(const PlannedFile& file, const std::string& frame, std::size_t nFrames);

/// The files' indices, largest input first.
std::vector<std::size_t> largestFirst(const std::vector<PlannedFile>& files);

}  // namespace tpczip::jobs
