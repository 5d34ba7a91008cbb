#include "hdf5/objects.hpp"

#include <algorithm>

#include <atomic>
#include <map>
#include <mutex>
#include "hdf5/lzf_filter.hpp"

namespace tpczip::detail {
namespace {

// Up to this many attributes and members stay in their object's header. HDF5's indexes for more take kilobytes.
constexpr unsigned kCompactEntries = 40;

// Frames are visited once, so a cache that kept their metadata would only grow with their number.
void limitMetadataCache(hid_t access) {
  H5AC_cache_config_t cache = {};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  checked(H5Pget_mdc_config(access, &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = std::size_t{32} << 10;
  cache.incr_mode = H5C_incr__off;
  checked(H5Pset_mdc_config(access, &cache));
}

Handle accessThrough(OutputDriver& driver) {
  Handle access(H5Pcreate(H5P_FILE_ACCESS), kCannotWrite);
  driver.install(access);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110), kCannotWrite);
  limitMetadataCache(access);
  return access;
}

Handle groupProperties(hid_t propertyClass) {
  Handle properties(H5Pcreate(propertyClass), kCannotWrite);
  checked(H5Pset_obj_track_times(properties, false), kCannotWrite);
  checked(H5Pset_attr_phase_change(properties, kCompactEntries, kCompactEntries), kCannotWrite);
  checked(H5Pset_link_phase_change(properties, kCompactEntries, kCompactEntries), kCannotWrite);
  return properties;
}

template <class Info>
herr_t collectName(hid_t, const char* name, const Info*, void* names) noexcept {
  try {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  } catch (const std::exception&) {
    return -1;
  }
  return 0;
}

H5L_info_t infoOfLink(hid_t group, const std::string& name) {
  H5L_info_t link = {};
  checked(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT), "cannot open");
  return link;
}

auto infoOfObject(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info = {};
  checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
#else
  H5O_info_t info = {};
  checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
#endif
  return info;
}

template <class Value>
std::string bytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

Handle openLinked(hid_t group, const std::string& name) {
  const std::optional<Link> link = symbolicLink(group, name);
  if (!link) return Handle(H5Oopen(group, name.c_str(), H5P_DEFAULT), "cannot open");
  const std::string leadsTo =
      "is a link to " + printable(link->object + (link->file.empty() ? "" : " in " + link->file));
  try {
    Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT), "cannot open");
    if (const std::string file = fileNameOf(object); file != fileNameOf(group)) Descriptor::openToRead(file);
    return object;
  } catch (const Error& error) {
    const bool isLocked = std::string_view(error.what()) == kStillBeingWritten;
    throw Error(isLocked ? ErrorKind::io : ErrorKind::badData,
                leadsTo + ", which " + (isLocked ? error.what() : "cannot be opened"));
  }
}

}  // namespace

Handle openHdf5File(const std::filesystem::path& path) {
  if (Descriptor::openToRead(path).size() == 0) failFile("is empty");
  registerLzfFilter();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // HDF5's usual driver insists on finding the file's real name.
  if (isNameless(path)) checked(H5Pset_fapl_stdio(access));
  // Lustre and DVS may have no locks, and fail in ways that HDF5 does not take for that.
  checked(H5Pset_file_locking(access, false, true));
  limitMetadataCache(access);
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access), "cannot open");
}

// The driver has its file already. HDF5 wants a name all the same, and one that exists.
Handle createHdf5File(OutputDriver& driver) {
  return Handle(H5Fcreate(".", H5F_ACC_TRUNC, groupProperties(H5P_FILE_CREATE), accessThrough(driver)), kCannotWrite);
}

Handle reopenHdf5File(OutputDriver& driver) {
  return Handle(H5Fopen(".", H5F_ACC_RDWR, accessThrough(driver)), kCannotWrite);
}

std::optional<Link> symbolicLink(hid_t group, const std::string& name) {
  const H5L_info_t link = infoOfLink(group, name);
  if (link.type == H5L_TYPE_HARD) return std::nullopt;
  if (link.type != H5L_TYPE_SOFT && link.type != H5L_TYPE_EXTERNAL) failFile("is a link of an unknown kind");
  std::vector<char> value(link.u.val_size + 1);
  checked(H5Lget_val(group, name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT));
  if (link.type == H5L_TYPE_SOFT) return Link{"", value.data()};
  const char* file = nullptr;
  const char* object = nullptr;
  checked(H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &file, &object));
  return Link{file, object};
}

std::string identityOf(hid_t object) {
  const auto info = infoOfObject(object);
#if H5_VERSION_GE(1, 12, 0)
  return bytesOf(info.fileno) + bytesOf(info.token);
#else
  return bytesOf(info.fileno) + bytesOf(info.addr);
#endif
}

unsigned countHardLinks(hid_t object) { return infoOfObject(object).rc; }

Handle openMember(hid_t group, const std::string& name) {
  if (name == ".") return Handle(H5Oopen(group, ".", H5P_DEFAULT), "cannot open");
  // After a failure HDF5 keeps the sound part of an object's header, and the next open gives that part as the whole.
  static std::mutex mutex;
  static std::map<std::string, Error> failures;
  const std::scoped_lock lock(mutex);
  const auto key = [&] {
    const H5L_info_t link = infoOfLink(group, name);
    const std::string owner = identityOf(group);
    return link.type == H5L_TYPE_HARD ? owner.substr(0, sizeof(unsigned long)) + bytesOf(link.u) : owner + name;
  };
  if (const auto failure = failures.empty() ? failures.end() : failures.find(key()); failure != failures.end())
    throw failure->second;
  try {
    return openLinked(group, name);
  } catch (const Error& error) {
    failures.emplace(key(), error);
    throw;
  }
}

Handle utf8LinkProperties() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
  checked(H5Pset_char_encoding(properties, H5T_CSET_UTF8), kCannotWrite);
  return properties;
}

Handle createGroup(hid_t parent, const std::string& name) {
  return Handle(H5Gcreate2(parent, name.c_str(), utf8LinkProperties(), groupProperties(H5P_GROUP_CREATE), H5P_DEFAULT),
                kCannotWrite);
}

Handle createGroupInMemory() {
  constexpr std::size_t kGrowthBytes = std::size_t{8} << 10;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), kCannotWrite);
  checked(H5Pset_fapl_core(access, kGrowthBytes, false), kCannotWrite);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110), kCannotWrite);
  // Files are told apart by their names, and HDF5 looks for each on the disk. There can be none with such a name.
  static std::atomic<std::uint64_t> files;
  const std::string name = "/dev/null/" + std::to_string(++files);
  return createGroup(Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), kCannotWrite), "group");
}

Handle groupAt(hid_t root, const std::filesystem::path& path) {
  Handle group = openMember(root, ".");
  for (const std::filesystem::path& name : path) {
    const bool exists = checked(H5Lexists(group, name.c_str(), H5P_DEFAULT), kCannotWrite) != 0;
    group = exists ? openMember(group, name) : createGroup(group, name);
  }
  return group;
}

Handle createDataset(hid_t parent, const std::string& name, hid_t type, hid_t space, hid_t properties) {
  checked(H5Pset_obj_track_times(properties, false), kCannotWrite);
  checked(H5Pset_dset_no_attrs_hint(properties, true), kCannotWrite);
  return Handle(H5Dcreate2(parent, name.c_str(), type, space, utf8LinkProperties(), properties, H5P_DEFAULT),
                kCannotWrite);
}

std::string fileNameOf(hid_t object) {
  return textFrom([&](char* text, std::size_t size) { return H5Fget_name(object, text, size); });
}

bool equalIgnoringCase(std::string_view left, std::string_view right) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

Names::Names(std::vector<std::string> names) : names_(std::move(names)), found_(names_.size()) {
  std::ranges::sort(names_);
}

Names Names::ofMembers(hid_t group) {
  std::vector<std::string> names;
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collectName<H5L_info_t>, &names),
          "cannot list the members");
  return Names(std::move(names));
}

Names Names::ofAttributes(hid_t object) {
  std::vector<std::string> names;
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collectName<H5A_info_t>, &names),
          "cannot list the attributes");
  return Names(std::move(names));
}

std::optional<std::string> Names::find(std::string_view name) {
  auto match = std::ranges::find(names_, name);
  if (match == names_.end()) {
    const auto isAlike = [&](const std::string& other) { return equalIgnoringCase(other, name); };
    match = std::ranges::find_if(names_, isAlike);
    if (match == names_.end()) return std::nullopt;
    if (const auto second = std::find_if(match + 1, names_.end(), isAlike); second != names_.end()) {
      failFile("is ambiguous: both " + *match + " and " + *second + " exist");
    }
  }
  found_[match - names_.begin()] = true;
  return *match;
}

std::vector<std::string> Names::others() const {
  std::vector<std::string> others;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    if (!found_[index]) others.push_back(names_[index]);
  }
  return others;
}

Group::Group(Handle object)
    : handle(object.isGroup() ? std::move(object) : throw Error(ErrorKind::badData, "is not a group")),
      members(Names::ofMembers(handle)) {}

std::optional<Handle> Group::find(const std::string& name) {
  const std::optional<std::string> spelling = members.find(name);
  if (!spelling) return std::nullopt;
  return openMember(handle, *spelling);
}

std::optional<Group> Group::findGroup(const std::string& name) {
  return within(name, [&]() -> std::optional<Group> {
    std::optional<Handle> object = find(name);
    if (!object) return std::nullopt;
    return Group(std::move(*object));
  });
}

}  // namespace tpczip::detail
