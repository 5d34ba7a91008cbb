#include "hdf5/tree_copy.hpp"

#include <map>
#include <vector>

#include "hdf5/attributes.hpp"
#include "hdf5/raw_values.hpp"
#include "hdf5/string_heap.hpp"

namespace tpczip::detail {
namespace {

constexpr int kDeepestTree = 64;

/// The same for all hard links to one object of a file.
std::string identityOf(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info = {};
  checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  return {reinterpret_cast<const char*>(&info.token), sizeof info.token};
#else
  H5O_info_t info = {};
  checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  return std::to_string(info.addr);
#endif
}

/// Whether reading the values and writing them anew is cheap and changes nothing.
bool canRewrite(hid_t dataset, hid_t type, hid_t space, hid_t properties) {
  const H5D_layout_t layout = checked(H5Pget_layout(properties));
  if (layout == H5D_VIRTUAL || checked(H5Pget_external_count(properties)) != 0) return false;
  for (int index = 0; index < checked(H5Pget_nfilters(properties)); ++index) {
    const H5Z_filter_t filter = H5Pget_filter2(properties, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter != H5Z_FILTER_SHUFFLE && filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_FLETCHER32) return false;
  }
  const std::uint64_t bytes = saturatedProduct(entriesOf(space), H5Tget_size(type));
  if (layout == H5D_CHUNKED) {
    constexpr std::uint64_t kMostChunks = 1024;  // HDF5 takes kilobytes for each chunk of a call.
    std::vector<hsize_t> chunk(H5S_MAX_RANK, 1);
    checked(H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data()));
    std::uint64_t chunkBytes = H5Tget_size(type);
    for (const hsize_t extent : chunk) chunkBytes = saturatedProduct(chunkBytes, extent);
    if (chunkBytes > kMaxRawBytes || bytes > chunkBytes * kMostChunks) return false;
  }
  return bytes <= kMaxRawBytes / 4 && (bytes == 0 || H5Dget_storage_size(dataset) != 0);
}

/// H5Ocopy would keep an old file's metadata, which has no checksums, so small datasets are written anew.
bool rewriteDataset(hid_t dataset, hid_t parent, const std::string& name) {
  const Handle type(H5Tcopy(Handle(H5Dget_type(dataset))));
  const Handle space(H5Dget_space(dataset));
  const Handle properties(H5Dget_create_plist(dataset));
  if (checked(H5Tdetect_class(type, H5T_REFERENCE)) != 0 || !canRewrite(dataset, type, space, properties)) return false;
  checkStringHeaps(dataset, type, space);
  RawValues values(type, space);
  if (!values.empty()) checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  Handle copy = createDataset(parent, name, type, space, properties);
  if (!values.empty()) checked(H5Dwrite(copy, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), kCannotWrite);
  copy.close();
  return true;
}

/// Copies the stored bytes in pieces, whatever their filters, and nothing for parts that were never written.
void copyAsStored(hid_t object, hid_t parent, const std::string& name) {
  const Handle properties(H5Pcreate(H5P_OBJECT_COPY));
  checked(H5Pset_copy_object(properties, H5O_COPY_WITHOUT_ATTR_FLAG));
  checked(H5Ocopy(object, ".", parent, name.c_str(), properties, utf8LinkProperties()), "cannot copy");
}

void copySymbolicLink(hid_t from, const std::string& name, const H5L_info_t& link, hid_t to, const std::string& path) {
  std::vector<char> value(link.u.val_size + 1);
  checked(H5Lget_val(from, name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT));
  if (link.type == H5L_TYPE_SOFT) {
    checked(H5Lcreate_soft(value.data(), to, path.c_str(), utf8LinkProperties(), H5P_DEFAULT), kCannotWrite);
  } else {
    checked(H5Lcreate_ud(to, path.c_str(), link.type, value.data(), link.u.val_size, utf8LinkProperties(), H5P_DEFAULT),
            kCannotWrite);
  }
}

/// Paths are from `parent`.
struct TreeCopier {
  hid_t parent;
  IoContext& source;
  const std::string& place;
  const std::function<void()>& progress;
  std::map<std::string, std::string> pathByIdentity;

  void copy(const Handle& object, const std::string& path, int depth) {
    within(path, [&] {
      if (depth > kDeepestTree) throw Error(ErrorKind::limit, "groups are nested over the limit of 64 deep");
    });
    const auto [first, isNew] = pathByIdentity.emplace(within(path, [&] { return identityOf(object); }), path);
    if (!isNew) {
      checked(H5Lcreate_hard(parent, first->second.c_str(), parent, path.c_str(), utf8LinkProperties(), H5P_DEFAULT),
              kCannotWrite);
      return;
    }
    within(path, [&] { copyWithoutMembers(object, path); });
    progress();
    if (!object.isGroup()) return;
    const Names members = within(path, [&] { return Names::ofMembers(object); });
    for (const std::string& member : members.all()) copyMember(object, member, path + '/' += member, depth + 1);
  }

  void copyMember(hid_t group, const std::string& name, const std::string& path, int depth) {
    const Handle member = within(path, [&] {
      H5L_info_t link = {};
      checked(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
      if (link.type == H5L_TYPE_HARD) return openMember(group, name);
      copySymbolicLink(group, name, link, parent, path);
      return Handle();
    });
    if (member.isOpen()) copy(member, path, depth);
  }

  void copyWithoutMembers(const Handle& object, const std::string& path) {
    if (object.isGroup()) {
      createGroup(parent, path).close();
    } else if (!object.isDataset() || !rewriteDataset(object, parent, path)) {
      copyAsStored(object, parent, path);
    }
    if (object.isDataset() && checked(H5Tdetect_class(Handle(H5Dget_type(object)), H5T_REFERENCE)) != 0) {
      source.warn(place, path + " holds references, which become null in another file");
    }
    const Names attributes = Names::ofAttributes(object);
    if (attributes.all().empty()) return;
    Handle copy(H5Oopen(parent, path.c_str(), H5P_DEFAULT), kCannotWrite);
    for (const std::string& name : attributes.all()) {
      if (within(name, [&] { return copyAttribute(object, name, copy, name); })) continue;
      source.warn(place, (path + ": the attribute " += name) + " holds references and is lost");
    }
    copy.close();
  }
};

}  // namespace

void copyTree(const Handle& object, hid_t parent, const std::string& name, IoContext& source, const std::string& place,
              const std::function<void()>& progress) {
  TreeCopier{parent, source, place, progress, {}}.copy(object, name, 0);
}

}  // namespace tpczip::detail
