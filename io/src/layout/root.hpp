#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/attributes.hpp"
#include "layout/carried.hpp"
#include "tpczip/file_reader.hpp"

namespace tpczip::detail {

/// The root of a file of either kind.
struct Root {
  /// Throws unless it is a tpczip file of a known version. Notes the members that would be lost.
  Root(hid_t file, IoContext& context);

  [[nodiscard]] bool hasFrame(const std::string& name) const;
  /// Whether the frame has no group, and so must lie in the rest of its CTF file.
  [[nodiscard]] bool isInRest(const std::string& name) const;
  /// For all other frames.
  [[nodiscard]] Group openFrame(const std::string& name) const;

  FileKind kind = FileKind::clusters;
  std::string writerVersion;
  std::optional<SourceRecord> source;
  std::vector<std::string> frames;
  std::optional<std::uint64_t> ctfEntries;  ///< In an archive of version 2, which has a frame for each.
  std::vector<std::string> framesInRest;
  std::vector<std::string>
      missingFrames;  ///< Those that a salvage left out, of this file or of one that it was made from.
  Handle framesGroup;
  Carried carried;
  std::vector<std::string> otherAttributes;  ///< Those that are not the format's own.
};

void writeRootAttributes(hid_t root, FileKind kind, const std::optional<SourceRecord>& source);
/// Afterwards, for an archive that needs version 2.
void writeCtfEntries(hid_t root, std::uint64_t entries);

void noteLostMember(const std::string& name, const std::string& place, IoContext& context);
/// Notes the members of `group` that nothing has asked for. `prefix` goes before their names.
void noteLostMembers(const Group& group, const std::string& prefix, const std::string& place, IoContext& context);
/// Notes the attributes and the comment of `object`, which is called `name`.
void noteLostAttributes(hid_t object, const std::string& name, const std::string& place, IoContext& context);
/// For those that were added to the root or a frame of a compressed file.
void noteStrayAttributes(const std::vector<std::string>& names, const std::string& place, IoContext& context);

}  // namespace tpczip::detail
