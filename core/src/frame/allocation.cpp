#include "execution/back_end.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip {
namespace {

/// Lays Views end to end, each at a multiple of 64 bytes. Without memory it empties them, and adds up their sizes.
template <class Space>
struct ColumnPlacer {
  Kokkos::View<std::uint8_t*, Space> memory;
  std::size_t bytes = 0;

  template <class View>
  void place(View& view, std::size_t length) {
    using Value = typename View::value_type;
    view =
        memory.use_count() == 0 ? View() : keepingMemory(View(reinterpret_cast<Value*>(memory.data() + bytes), length));
    bytes += (length * sizeof(Value) + 63) / 64 * 64;
  }

  /// A subview of another type. Kokkos has no public call for that, and the way differs between its two kinds of View.
  template <class View>
  [[nodiscard]] View keepingMemory(const View& part) const {
    if constexpr (requires { part.data_handle(); }) {
      return View(typename View::data_handle_type(memory.impl_track(), part.data()), part.mapping());
    } else {
      return View(memory.impl_track(), part.impl_map());
    }
  }
};

}  // namespace

template <class Space>
void Frame<Space>::allocate(const ExecSpace& exec, const FrameShape& shape) {
  checkLimits(shape);
  ColumnPlacer<Space> placer;
  const auto place = [&](const char*, std::uint64_t length, auto& view) { placer.place(view, length); };
  detail::forEachFrameColumn(shape, place, *this);
  placer = {storage.reserve(exec, "tpczip::frame", placer.bytes), 0};
  detail::forEachFrameColumn(shape, place, *this);
}

template <class Space>
void CompressedFrame<Space>::allocate(const ExecSpace& exec, const FrameHeader& newHeader) {
  checkHeader(newHeader);
  header = newHeader;
  ColumnPlacer<Space> placer;
  const auto place = [&](ColumnInfo column, auto& view) { placer.place(view, header.count(column.length)); };
  forEachColumn(place, *this);
  buffer.allocate(exec, placer.bytes);
  placer = {buffer.view, 0};
  forEachColumn(place, *this);
}

template struct Frame<DeviceSpace>;
template struct CompressedFrame<DeviceSpace>;
#ifdef TPCZIP_GPU
template struct Frame<MirrorSpace>;
template struct CompressedFrame<MirrorSpace>;
#endif

}  // namespace tpczip
