#include "hdf5/inventory.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>

#include "hdf5/attributes.hpp"
#include "hdf5/pieces.hpp"
#include "hdf5/tree_walk.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

constexpr std::string_view kBeforeAttribute = "//";

struct Crc {
  std::uint32_t value = 0;

  Crc& add(const void* bytes, std::size_t size) {
    if (size != 0) value = libdeflate_crc32(value, bytes, size);
    return *this;
  }
  Crc& add(std::string_view text) { return add(text.data(), text.size()); }
  Crc& add(const Extents& numbers) { return add(numbers.data(), numbers.size() * sizeof(hsize_t)); }
  void addCounted(std::string_view text) { add(Extents{text.size()}).add(text); }
};

/// Adds values of one type to a sum.
class ValueSummer {
 public:
  explicit ValueSummer(hid_t type, std::size_t offset = 0)
      : class_(checked(H5Tget_class(type))),
        size_(H5Tget_size(type)),
        offset_(offset),
        isVariable_(hasVariableLength(type)) {
    if (!isVariable_) return;
    for (const TypePart& part : partsOf(type)) parts_.emplace_back(part.type, part.offset);
  }

  void add(const char* values, std::uint64_t count, Crc& sum) const {
    if (!isVariable_) {
      sum.add(values, count * size_);
      return;
    }
    for (std::uint64_t index = 0; index < count; ++index) addVariable(values + index * size_, sum);
  }

 private:
  void addVariable(const char* value, Crc& sum) const {
    if (class_ == H5T_STRING) {
      const char* text = nullptr;
      std::memcpy(static_cast<void*>(&text), value, sizeof text);
      sum.addCounted(text != nullptr ? text : "");
    } else if (class_ == H5T_VLEN) {
      hvl_t list = {};
      std::memcpy(&list, value, sizeof list);
      parts_[0].add(static_cast<const char*>(list.p), list.len, sum.add(Extents{list.len}));
    } else {
      for (const ValueSummer& part : parts_)
        part.add(value + part.offset_, class_ == H5T_ARRAY ? size_ / part.size_ : 1, sum);
    }
  }

  H5T_class_t class_;
  std::size_t size_;
  std::size_t offset_;
  bool isVariable_;
  std::vector<ValueSummer> parts_;
};

std::uint32_t sumOfAttribute(hid_t attribute) {
  AttributeValues read(attribute);
  Crc sum;
  sum.add(extentsOf(read.space));
  const std::uint64_t entries = entriesOf(read.space);
  if (checked(H5Tget_class(read.type)) != H5T_STRING || hasVariableLength(read.type)) {
    ValueSummer(read.type).add(read.values.data(), entries, sum);
    return sum.value;
  }
  const std::size_t size = H5Tget_size(read.type);
  for (std::uint64_t index = 0; index < entries; ++index) {
    const std::string_view text(read.values.data() + index * size, size);
    sum.addCounted(text.substr(0, text.find_last_not_of('\0') + 1));
  }
  return sum.value;
}

std::uint32_t sumOfDataset(hid_t dataset, Inventory::Purpose purpose, const IoContext& context) {
  // The first release wrote out the fill values of a dataset up to this size.
  constexpr std::uint64_t kMostFilledBytes = std::uint64_t{16} << 20;
  const Pieces pieces(dataset);
  const bool compares = purpose == Inventory::Purpose::comparison;
  Crc sum;
  sum.add(pieces.extents);
  if (compares ? pieces.isSealed() : !std::ranges::all_of(filtersOf(pieces.properties), &Filter::isStock)) {
    pieces.forEach(false, [&](const Extents& offset, const Extents& /*count*/) {
      context.poll();
      std::vector<char> bytes(storedChunkBytes(dataset, offset));
      readStoredChunk(dataset, offset, bytes.data());
      sum.add(offset).add(bytes.data(), bytes.size());
    });
    return sum.value;
  }
  const ValueSummer summer(pieces.type);
  const bool fills = compares && bytesOfBox(pieces.extents, pieces.type) <= kMostFilledBytes;
  pieces.read(fills, [&](const Extents& offset, const Extents& count, const char* values) {
    context.poll();
    summer.add(values, bytesOfBox(count, H5T_NATIVE_CHAR), sum.add(offset));
  });
  return sum.value;
}

bool leadsSomewhere(hid_t group, const std::string& path) {
  return H5Oexists_by_name(group, path.c_str(), H5P_DEFAULT) > 0;
}

std::string describeEntry(const std::string& key) {
  const std::size_t split = key.find(kBeforeAttribute);
  if (split == std::string::npos) return printable(key);
  return printable("the attribute " + key.substr(split + kBeforeAttribute.size()) +
                   (split == 0 ? "" : " of " + key.substr(0, split)));
}

}  // namespace

void Inventory::addAttributes(hid_t owner, const std::vector<std::string>& names, const std::string& path) {
  for (const std::string& name : names) {
    within(name, [&] {
      const Handle attribute(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
      if (hasReferences(Handle(H5Aget_type(attribute)))) return;
      sums_[std::string(path).append(kBeforeAttribute).append(name)] = sumOfAttribute(attribute);
    });
  }
}

void Inventory::addTree(const Handle& top, const std::string& path) {
  walkTree(top, path,
           {[&](const std::string& key, const Handle& object) {
              sums_[key] = object.isDataset() ? sumOfDataset(object, purpose_, *context_) : 0;
              addAttributes(object, Names::ofAttributes(object).others(), key);
            },
            [&](const std::string& key, const Link& link) {
              sums_[key] = Crc().add(link.file.empty() ? link.object : link.file + '\0' + link.object).value;
              if (purpose_ == Purpose::comparison && leadsSomewhere(top, key.substr(path.size() + 1)))
                workingLinks_[key] = link;
            },
            [&](const std::string& key, const std::string& first) { sums_[key] = Crc().add(first).value; }});
}

std::uint32_t Inventory::checksum() const {
  Crc total;
  for (const auto& [key, sum] : sums_) total.add(key.c_str(), key.size() + 1).add(&sum, sizeof sum);
  return total.value;
}

std::optional<std::string> Inventory::differenceIn(const Inventory& copy) const {
  for (const auto& [key, sum] : sums_) {
    if (!copy.sums_.contains(key)) return describeEntry(key) + " is missing";
    if (copy.sums_.at(key) != sum) return describeEntry(key) + " differs";
  }
  for (const auto& [key, sum] : copy.sums_) {
    if (!sums_.contains(key)) return describeEntry(key) + " is not in the original";
  }
  return std::nullopt;
}

std::optional<std::string> Inventory::linkLostIn(const Inventory& copy) const {
  for (const auto& [key, link] : workingLinks_) {
    if (link.file.empty() && copy.workingLinks_.contains(key)) continue;
    return printable(key + " is a link to " + (link.file.empty() ? link.object : link.file) +
                     ", which the output does not hold");
  }
  return std::nullopt;
}

}  // namespace tpczip::detail
