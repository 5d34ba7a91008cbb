#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ctf/root_file.hpp"
#include "tpczip/header.hpp"
#include "tpczip/io.hpp"
#include "tpczip/window.hpp"

// A CTF file that tpczip made has texts beside its tree, which O2 does not look at. Each reader gives nothing if the
// file lacks its text.
namespace tpczip::detail::ctf {

class RootWriter;

bool isOwnText(const Key& key);

void writeSourceRecord(RootWriter& file, const SourceRecord& source);
/// Also nothing if it is damaged, since the frames do not need it.
std::optional<SourceRecord> readSourceRecord(const RootFile& file);

void writeWindows(RootWriter& file, std::span<const Window> windows);
std::optional<std::vector<Window>> readWindows(const RootFile& file);

/// The few clusters of a skim may not show it.
void writeVariant(RootWriter& file, O2Variant variant);
std::optional<O2Variant> readVariant(const RootFile& file);

}  // namespace tpczip::detail::ctf
