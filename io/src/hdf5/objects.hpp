#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/handle.hpp"
#include "hdf5/output_driver.hpp"

namespace tpczip::detail {

/// Opens a file to read, without locking it.
Handle openHdf5File(const std::filesystem::path& path);
/// Creates a file in the format of HDF5 1.10, whose metadata is checksummed.
Handle createHdf5File(OutputDriver& driver);
/// Opens what the driver's file holds already, to add to it in that format.
Handle reopenHdf5File(OutputDriver& driver);

/// Where a soft or an external link leads.
struct Link {
  std::string file;  ///< Empty for a soft link.
  std::string object;
};
/// Nothing for a hard link.
std::optional<Link> symbolicLink(hid_t group, const std::string& name);
/// The same for all ways to one object, as long as its file is open.
std::string identityOf(hid_t object);
unsigned countHardLinks(hid_t object);

/// Opens a group's member, following links. One that has failed to open fails again.
Handle openMember(hid_t group, const std::string& name);
Handle createGroup(hid_t parent, const std::string& name);
/// In a file of its own, which lies in memory and ends when the last of its objects is closed.
Handle createGroupInMemory();
/// Makes the groups that are missing.
Handle groupAt(hid_t root, const std::filesystem::path& path);
/// Turns object times off in `properties`, a dataset creation property list.
Handle createDataset(hid_t parent, const std::string& name, hid_t type, hid_t space, hid_t properties);
/// A link creation property list for names in UTF-8.
Handle utf8LinkProperties();

/// The text that an HDF5 call of the form get(buffer, size) gives.
template <class Getter>
std::string textFrom(const Getter& get) {
  std::vector<char> text(checked(get(nullptr, 0)) + 1);
  checked(get(text.data(), text.size()));
  return text.data();
}

/// The path by which the file of an object was opened. Behind an external link that is another file.
std::string fileNameOf(hid_t object);

bool equalIgnoringCase(std::string_view left, std::string_view right);

/// The names of a group's members or of an object's attributes. It remembers which were asked for.
class Names {
 public:
  static Names ofMembers(hid_t group);
  static Names ofAttributes(hid_t object);

  /// In byte order.
  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }
  /// The name as the file spells it: `name` itself, or else the only one that differs in letter case alone.
  std::optional<std::string> find(std::string_view name);
  /// Those that `find` has not given.
  [[nodiscard]] std::vector<std::string> others() const;

 private:
  explicit Names(std::vector<std::string> names);

  std::vector<std::string> names_;
  std::vector<bool> found_;
};

/// An open group, whose members are found in any letter case.
struct Group {
  /// Throws unless `object` is a group.
  explicit Group(Handle object);

  std::optional<Handle> find(const std::string& name);
  std::optional<Group> findGroup(const std::string& name);

  Handle handle;
  Names members;
};

}  // namespace tpczip::detail
