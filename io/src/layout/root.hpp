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
  /// Throws unless it is a tpczip file of a known version. Warns of members that would be lost.
  Root(hid_t file, IoContext& context);

  [[nodiscard]] bool hasFrame(const std::string& name) const;
  [[nodiscard]] Group openFrame(const std::string& name) const;

  FileKind kind = FileKind::clusters;
  std::string writerVersion;
  std::optional<SourceRecord> source;
  std::vector<std::string> frames;
  std::vector<std::string>
      missingFrames;  ///< Those that a salvage left out, of this file or of one that it was made from.
  Handle framesGroup;
  Carried carried;
  std::vector<std::string> otherAttributes;  ///< Those that are not the format's own.
};

void writeRootAttributes(hid_t root, FileKind kind, const std::optional<SourceRecord>& source);

void warnOfLostMember(const std::string& name, const std::string& place, IoContext& context);
/// Warns of the members of `group` that nothing has asked for. `prefix` goes before their names.
void warnOfLostMembers(const Group& group, const std::string& prefix, const std::string& place, IoContext& context);
/// Warns of the attributes of `object`, which is called `name`.
void warnOfLostAttributes(hid_t object, const std::string& name, const std::string& place, IoContext& context);

}  // namespace tpczip::detail
