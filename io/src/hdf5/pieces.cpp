#include "hdf5/pieces.hpp"

#include <algorithm>

#include "hdf5/heap_check.hpp"
#include "hdf5/raw_values.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

/// Of about equal size, since the last chunk of a copy is stored whole too.
Extents shapeOfPieces(const Extents& extents, hid_t type) {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{16} << 20;
  Extents shape = extents;
  std::uint64_t room = kPieceBytes / std::max<std::size_t>(H5Tget_size(type), 1);
  for (std::size_t axis = shape.size(); axis-- != 0;) {
    const hsize_t extent = std::max<hsize_t>(extents[axis], 1);
    const hsize_t pieces = (extent - 1) / std::max<std::uint64_t>(room, 1) + 1;
    shape[axis] = (extent - 1) / pieces + 1;
    room /= shape[axis];
  }
  return shape;
}

}  // namespace

Pieces::Pieces(hid_t ofDataset)
    : dataset(ofDataset),
      type(H5Tcopy(Handle(H5Dget_type(dataset)))),
      space(H5Dget_space(dataset)),
      properties(H5Dget_create_plist(dataset)),
      backing(dataset),
      extents(extentsOf(space)),
      shape(chunkShapeOf(dataset, properties)),
      hasChunks(!shape.empty()) {
  if (!hasChunks) shape = shapeOfPieces(extents, type);
}

// Values of variable length lie outside the chunks, which would be useless without them.
bool Pieces::isSealed() const { return hasChunks && backing.missingFilter() && !hasVariableLength(type); }

bool Pieces::hasOwnFillValue() const {
  H5D_fill_value_t status = H5D_FILL_VALUE_DEFAULT;
  checked(H5Pfill_value_defined(properties, &status));
  return status == H5D_FILL_VALUE_USER_DEFINED;
}

bool Pieces::needsFillOfVariableLength() const {
  return backing.hasUnwritten() && !backing.isVirtual() && hasVariableLength(type) && hasOwnFillValue();
}

void Pieces::forEach(bool evenUnwritten, const std::function<void(const Extents&, const Extents&)>& visit) const {
  const auto visitAt = [&](const Extents& offset) {
    Extents count = shape;
    for (std::size_t axis = 0; axis < count.size(); ++axis) {
      if (offset[axis] >= extents[axis]) failFile("has a damaged chunk layout");
      count[axis] = std::min(shape[axis], extents[axis] - offset[axis]);
    }
    visit(offset, count);
  };
  if (backing.hasUnwritten() && !evenUnwritten && !backing.isVirtual() && !extents.empty()) {
    if (hasChunks) std::ranges::for_each(listWrittenChunks(dataset, extents, shape), visitAt);
    return;
  }
  if (entriesOf(space) != 0) forEachInGrid(extents, shape, visitAt);
}

void Pieces::read(bool evenUnwritten, const std::function<void(const Extents&, const Extents&, char*)>& visit) const {
  if (checked(H5Tget_class(type)) == H5T_REFERENCE) return;
  HeapCheck heaps(dataset, type);
  const bool fillsByHand = (evenUnwritten || extents.empty()) && needsFillOfVariableLength();
  const std::vector<Extents> written =
      fillsByHand && hasChunks ? listWrittenChunks(dataset, extents, shape) : std::vector<Extents>();
  forEach(evenUnwritten, [&](const Extents& offset, const Extents& count) {
    const Handle box(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    const auto readAs = [&](hid_t memoryType, void* target) { backing.read(memoryType, offset, count, target); };
    RawValues values(type, box);
    if (fillsByHand && !std::ranges::binary_search(written, offset)) {
      const std::size_t size = H5Tget_size(type);
      for (std::uint64_t left = entriesOf(box); left-- != 0;)
        checked(H5Pget_fill_value(properties, type, values.data() + left * size));
    } else {
      if (!backing.isVirtual()) heaps.check(entriesOf(box), readAs);
      readAs(type, values.data());
    }
    visit(offset, count, values.data());
  });
}

}  // namespace tpczip::detail
