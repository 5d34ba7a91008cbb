#include "hdf5/inventory.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "hdf5/pieces.hpp"
#include "hdf5/tree_walk.hpp"
#include "hdf5/types.hpp"
#include "hdf5/value_bytes.hpp"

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
};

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
  const ValueBytes bytes(pieces.type);
  const bool fills = compares && bytesOfBox(pieces.extents, pieces.type) <= kMostFilledBytes;
  pieces.read(fills, [&](const Extents& offset, const Extents& count, const char* values) {
    context.poll();
    sum.add(offset);
    bytes.give(values, bytesOfBox(count, H5T_NATIVE_CHAR), [&](std::string_view more) { sum.add(more); });
  });
  return sum.value;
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
      sums_[std::string(path).append(kBeforeAttribute).append(name)] = Crc().add(bytesOfAttribute(attribute)).value;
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

}  // namespace tpczip::detail
