#include "hdf5/heap_check.hpp"

#include <cstring>
#include <map>
#include <vector>

#include "hdf5/objects.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

// The layouts are those of HDF5's file format specification, with addresses and sizes of eight bytes.

struct [[gnu::packed]] StoredString {
  std::uint32_t length;
  std::uint64_t heapAddress;  ///< 0 for none.
  std::uint32_t index;
};

/// Starts a heap, and each object in it.
struct HeapRecord {
  std::uint64_t label;  ///< A heap's signature and version; in its low 16 bits, an object's index.
  std::uint64_t size;
};

constexpr std::uint64_t kHeapLabel = 0x014C4F4347;  // "GCOL", version 1.
constexpr std::uint64_t kHeapLabelMask = 0xFFFFFFFFFF;
constexpr const char* kStoredStringTag = "tpczip stored string";

herr_t keepStoredString(hid_t from, hid_t to, H5T_cdata_t* call, std::size_t, std::size_t, std::size_t, void*, void*,
                        hid_t) {
  if (call->command != H5T_CONV_INIT) return 0;
  call->need_bkg = H5T_BKG_NO;
  char* tag = H5Tget_tag(to);
  const bool isOurs = tag != nullptr && std::strcmp(tag, kStoredStringTag) == 0;
  H5free_memory(tag);
  return isOurs && H5Tget_size(from) == sizeof(StoredString) ? 0 : -1;
}

/// A type in which HDF5 gives a string as its StoredString, and leaves the heap alone.
Handle storedStringType(hid_t stringType) {
  Handle type(H5Tcreate(H5T_OPAQUE, sizeof(StoredString)));
  checked(H5Tset_tag(type, kStoredStringTag));
  [[maybe_unused]] static const herr_t registered =
      checked(H5Tregister(H5T_PERS_SOFT, kStoredStringTag, stringType, type, keepStoredString));
  return type;
}

std::vector<HeapCheck::Probe> probesOf(hid_t type) {
  const H5T_class_t typeClass = checked(H5Tget_class(type));
  std::vector<HeapCheck::Probe> probes;
  if (checked(H5Tis_variable_str(type)) != 0) probes.push_back({storedStringType(type), 1});
  for (const TypePart& part : partsOf(type)) {
    if (typeClass == H5T_VLEN) {
      probes.push_back({storedStringType(type), hasVariableLength(part.type) ? 0 : H5Tget_size(part.type)});
      continue;
    }
    for (const HeapCheck::Probe& inner : probesOf(part.type)) {
      const Extents extents = typeClass == H5T_ARRAY ? arrayExtentsOf(type) : Extents();
      Handle outer(extents.empty()
                       ? H5Tcreate(H5T_COMPOUND, H5Tget_size(inner.type))
                       : H5Tarray_create2(inner.type, static_cast<unsigned>(extents.size()), extents.data()));
      if (extents.empty()) checked(H5Tinsert(outer, part.name.c_str(), 0, inner.type));
      probes.push_back({std::move(outer), inner.itemBytes});
    }
  }
  return probes;
}

[[noreturn]] void failStringHeap() {
  failFile("the file is damaged where it keeps strings or lists of variable length");
}

using SizeByIndex = std::map<std::uint32_t, std::uint64_t>;

SizeByIndex listHeap(const Descriptor& file, std::uint64_t start) {
  const std::uint64_t fileSize = file.size();
  HeapRecord record = {};
  if (start >= fileSize) failStringHeap();
  file.read(start, &record, sizeof record);
  if ((record.label & kHeapLabelMask) != kHeapLabel || record.size > fileSize - start) failStringHeap();
  const std::uint64_t end = start + record.size;
  SizeByIndex sizes;
  for (std::uint64_t at = start + sizeof record; at + sizeof record <= end;) {
    file.read(at, &record, sizeof record);
    const auto index = static_cast<std::uint16_t>(record.label);
    // Index 0 is the free space, whose size includes its record.
    const std::uint64_t step = index == 0 ? record.size : sizeof record + (record.size + 7) / 8 * 8;
    if (record.size > end - at || step > end - at || step < sizeof record) failStringHeap();
    if (index != 0) sizes[index] = record.size;
    at += step;
  }
  return sizes;
}

}  // namespace

HeapCheck::HeapCheck(hid_t object, hid_t type) {
  if (!hasVariableLength(type)) return;
  const Handle file(H5Iget_file_id(object));
  unsigned intent = 0;
  checked(H5Fget_intent(file, &intent));
  if ((intent & H5F_ACC_RDWR) != 0) return;  // An output, whose heaps are not on the disk yet.
  const Handle properties(H5Fget_create_plist(file));
  std::size_t addressBytes = 0;
  std::size_t sizeBytes = 0;
  checked(H5Pget_sizes(properties, &addressBytes, &sizeBytes));
  checked(H5Pget_userblock(properties, &base_));
  file_ = fileNameOf(object);
  if (addressBytes == 8 && sizeBytes == 8) probes_ = probesOf(type);
}

void HeapCheck::check(std::uint64_t entries, const std::function<void(hid_t, void*)>& read) {
  if (entries == 0) return;
  for (const Probe& probe : probes_) {
    std::vector<StoredString> strings(entries * H5Tget_size(probe.type) / sizeof(StoredString));
    read(probe.type, strings.data());
    for (const StoredString& string : strings) {
      if (string.heapAddress == 0) continue;
      const std::uint64_t start = base_ + string.heapAddress;
      if (!sizesByHeap_.contains(start)) sizesByHeap_.emplace(start, listHeap(Descriptor::openToRead(file_), start));
      const SizeByIndex& sizes = sizesByHeap_[start];
      const auto entry = sizes.find(std::uint32_t{string.index});
      if (entry == sizes.end() || (probe.itemBytes != 0 && entry->second != string.length * probe.itemBytes))
        failStringHeap();
    }
  }
}

}  // namespace tpczip::detail
