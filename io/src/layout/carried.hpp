#pragma once

#include "hdf5/attributes.hpp"
#include "hdf5/inventory.hpp"
#include "tpczip/file_reader.hpp"

namespace tpczip::detail {

/// The user's own attributes and `extra/` of a root or a frame, which are carried along into an output.
struct Carried {
  [[nodiscard]] Inventory inventory(Inventory::Purpose purpose, const IoContext& context) const;
  /// Throws unless it matches its checksum, if it has one.
  void check(const IoContext& context) const;
  /// In a frame of a compressed file, the checksum covers the user's own columns too.
  void findOwnColumns(Group& frame);

  Handle attributeOwner;  ///< Not open if there are no attributes.
  std::vector<std::string> attributes;
  std::optional<Handle> extra;
  std::optional<std::uint32_t> checksum;
  std::optional<Handle> ownColumns;  ///< The group `clusters`.
  std::optional<Error> damage;       ///< Why it could not be opened. `inventory` and `check` throw this.
};

/// `attributes` are those of `group`, after the format's own were asked for.
Carried findCarried(Group& group, Attributes& attributes, FileKind kind);

/// Gives the root or a frame of a compressed file the checksum of what it carries now.
void sealCarried(hid_t group, const IoContext& context);

}  // namespace tpczip::detail
