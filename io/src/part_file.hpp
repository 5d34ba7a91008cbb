#pragma once

#include "tpczip/file_writer.hpp"

// A part is an HDF5 file with some frames of an output, followed by a note, the note's length and a hash of all that.
namespace tpczip::detail {

/// In the place of `commit`. It does not wait for the disk: the hash tells a part that a crash has torn.
void commitPart(FileWriter& part, const std::string& note);
/// Nothing unless the part exists and is whole.
std::optional<std::string> noteOfPart(const std::filesystem::path& path);

/// Adds a frame of a part to an output with the same options, with the same bytes as if it had been written there.
void copyFrame(const FileReader& part, const std::string& name, FileWriter& output);

}  // namespace tpczip::detail
