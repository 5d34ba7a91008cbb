#include "audit/copy_check.hpp"

#include <algorithm>

#include "hdf5/objects.hpp"
#include "hdf5/pieces.hpp"
#include "hdf5/raw_values.hpp"
#include "hdf5/types.hpp"
#include "hdf5/value_bytes.hpp"

namespace tpczip::detail {
namespace {

void requireSame(bool isSame, const std::string& what) {
  if (!isSame) failFile("has " + what + " in the output");
}

void checkCopyOfShape(hid_t original, hid_t copy) {
  requireSame(extentsOf(original) == extentsOf(copy) && entriesOf(original) == entriesOf(copy), "another shape");
}

/// Leaves `value` as zeros, which are HDF5's default, unless the dataset has one of its own.
void readOwnFillValue(const Pieces& dataset, RawValues& value) {
  if (dataset.hasOwnFillValue()) checked(H5Pget_fill_value(dataset.properties, dataset.type, value.data()));
}

/// Holds what was written to `written`, or with `evenUnwritten` all, against the same places of `other`.
void compareWrittenValues(const Pieces& written, const Pieces& other, const IoContext& context,
                          bool evenUnwritten = false) {
  const ValueBytes bytes(written.type);
  written.read(evenUnwritten, [&](const Extents& offset, const Extents& count, const char* values) {
    context.poll();
    const Handle box(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    RawValues others(other.type, box);
    other.backing.read(other.type, offset, count, others.data());
    requireSame(bytes.areEqual(values, others.data(), entriesOf(box)), "other values");
  });
}

std::vector<Extents> offsetsOfWrittenPieces(const Pieces& dataset) {
  std::vector<Extents> offsets;
  dataset.forEach(false, [&](const Extents& offset, const Extents& /*count*/) { offsets.push_back(offset); });
  return offsets;
}

/// Without their filter, only equal bytes show that two chunks hold the same.
void compareStoredChunks(const Pieces& original, const Pieces& copy, const IoContext& context) {
  const auto isAlike = [](const Filter& left, const Filter& right) {
    return left.id == right.id && left.parameters == right.parameters;
  };
  if (original.shape != copy.shape ||
      !std::ranges::equal(filtersOf(original.properties), filtersOf(copy.properties), isAlike))
    (original.isSealed() ? original : copy).backing.missingFilter().value().failNotInstalled();
  const std::vector<Extents> offsets = offsetsOfWrittenPieces(original);
  requireSame(offsets == offsetsOfWrittenPieces(copy), "other values");
  for (const Extents& offset : offsets) {
    context.poll();
    const auto stored = [&](hid_t dataset) {
      std::vector<char> bytes(storedChunkBytes(dataset, offset));
      const std::uint32_t skippedFilters = readStoredChunk(dataset, offset, bytes.data());
      return std::pair(skippedFilters, std::move(bytes));
    };
    requireSame(stored(original.dataset) == stored(copy.dataset), "other values");
  }
}

}  // namespace

void checkTypeCanMove(hid_t type) {
  if (hasReferences(type)) failFile("holds references, which mean nothing in another file");
  if (checked(H5Tcommitted(type)) != 0 && !Names::ofAttributes(type).all().empty())
    failFile("has a named type with attributes, and the output does not keep that tie");
}

void checkCopyOfType(hid_t original, hid_t copy) {
  requireSame(checked(H5Tequal(portableType(original), portableType(copy))) != 0, "another type");
}

void checkCopyOfFillValue(const Pieces& original, const Pieces& copy) {
  const Handle one(H5Screate(H5S_SCALAR));
  RawValues before(original.type, one);
  RawValues after(copy.type, one);
  readOwnFillValue(original, before);
  readOwnFillValue(copy, after);
  requireSame(ValueBytes(original.type).areEqual(before.data(), after.data(), 1), "another fill value");
}

void checkCopyOfAttribute(hid_t original, hid_t copy) {
  const Handle type(H5Aget_type(original));
  const Handle typeOfCopy(H5Aget_type(copy));
  const auto isText = [](hid_t any) { return checked(H5Tget_class(any)) == H5T_STRING; };
  if (!isText(type) || !isText(typeOfCopy)) checkCopyOfType(type, typeOfCopy);
  checkCopyOfShape(Handle(H5Aget_space(original)), Handle(H5Aget_space(copy)));
  requireSame(bytesOfAttribute(original) == bytesOfAttribute(copy), "another value");
}

void checkCopyOfDataset(hid_t original, hid_t copy, const IoContext& context) {
  const Pieces before(original);
  const Pieces after(copy);
  checkCopyOfType(before.type, after.type);
  checkCopyOfShape(before.space, after.space);
  checkCopyOfFillValue(before, after);
  if (before.isSealed() || after.isSealed()) return compareStoredChunks(before, after, context);
  if (before.needsFillOfVariableLength() && !after.backing.hasUnwritten())
    return compareWrittenValues(before, after, context, true);
  compareWrittenValues(before, after, context);
  // Where neither has written, the fill values have answered. So a huge dataset that is mostly empty costs little.
  if (before.backing.hasUnwritten() && !before.backing.isVirtual()) compareWrittenValues(after, before, context);
}

}  // namespace tpczip::detail
