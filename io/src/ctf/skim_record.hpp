#pragma once

#include <optional>
#include <span>

#include "ctf/root_file.hpp"
#include "tpczip/io.hpp"
#include "tpczip/window.hpp"

// A skimmed CTF file has two texts beside its tree, which O2 does not look at.
namespace tpczip::detail::ctf {

class RootWriter;

inline constexpr const char* kRecordOfSkim = "tpczip_source";
inline constexpr const char* kWindowsOfSkim = "tpczip_windows";

void writeSkimRecord(RootWriter& file, const SourceRecord& source, std::span<const Window> windows);

/// Nothing unless the file has a sound one.
std::optional<SourceRecord> readSkimRecord(const RootFile& file);

}  // namespace tpczip::detail::ctf
