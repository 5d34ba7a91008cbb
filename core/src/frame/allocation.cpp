#include <type_traits>

#include "execution/back_end.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip {
namespace {

/// Lays the columns of type T end to end in `storage`, each at a multiple of 64 bytes.
/// eachColumn(visit) calls visit(view, length) for the columns of all types.
template <class Space, class T, class EachColumn>
void placeColumns(const ExecSpace& exec, const char* label, detail::Storage<Space, T>& storage,
                  const EachColumn& eachColumn) {
  using Column = Kokkos::View<T*, Space>;
  constexpr std::size_t kInLine = 64 / sizeof(T);
  // Without memory it empties the columns, and adds up their lengths.
  const auto placeIn = [&](const Column* memory) {
    std::size_t next = 0;
    eachColumn([&](auto& view, std::size_t length) {
      if constexpr (std::is_same_v<decltype(view), Column&>) {
        view = memory == nullptr ? Column() : Column(*memory, Kokkos::make_pair(next, next + length));
        next += (length + kInLine - 1) / kInLine * kInLine;
      }
    });
    return next;
  };
  const std::size_t length = placeIn(nullptr);
  if (length == 0) return;
  const Column memory = storage.reserve(exec, label, length);
  placeIn(&memory);
}

template <class Space, class EachColumn>
void placeAllColumns(const ExecSpace& exec, const char* label, detail::ColumnStorage<Space>& storage,
                     const EachColumn& eachColumn) {
  placeColumns(exec, label, storage.u8, eachColumn);
  placeColumns(exec, label, storage.u16, eachColumn);
  placeColumns(exec, label, storage.u32, eachColumn);
  placeColumns(exec, label, storage.f32, eachColumn);
}

/// With the alignment and the slack of a Storage.
template <class View>
void takeColumn(std::pmr::memory_resource& memory, std::size_t length, View& view) {
  using T = typename View::value_type;
  constexpr std::size_t kLineBytes = 64;
  view = View(static_cast<T*>(memory.allocate(length * sizeof(T) + 4 * kLineBytes, kLineBytes)), length);
}

}  // namespace

template <class Space>
void Frame<Space>::allocate(const ExecSpace& exec, const FrameShape& shape) {
  checkLimits(shape);
  if (columnMemory != nullptr) {
    detail::forEachFrameColumn(
        shape, [&](const char*, std::uint64_t length, auto& view) { takeColumn(*columnMemory, length, view); }, *this);
    return;
  }
  placeAllColumns(exec, "tpczip::frame", storage, [&](const auto& visit) {
    detail::forEachFrameColumn(
        shape, [&](const char*, std::uint64_t length, auto& view) { visit(view, length); }, *this);
  });
}

template <class Space>
void CompressedFrame<Space>::allocate(const ExecSpace& exec, const FrameHeader& newHeader) {
  checkHeader(newHeader);
  header = newHeader;
  knowsReach = false;
  placeAllColumns(exec, "tpczip::columns", storage, [&](const auto& visit) {
    forEachColumn([&](ColumnInfo column, auto& view) { visit(view, header.count(column.length)); }, *this);
    visit(reach, detail::reachWordsOf(header));
  });
}

template struct Frame<DeviceSpace>;
template struct CompressedFrame<DeviceSpace>;
#ifdef TPCZIP_GPU
template struct Frame<MirrorSpace>;
template struct CompressedFrame<MirrorSpace>;
#endif

}  // namespace tpczip
