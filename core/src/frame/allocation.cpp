#include "frame/frame_columns.hpp"
#include "support/back_end.hpp"
#include "tpczip/columns.hpp"

namespace tpczip {
namespace {

/// Lays Views end to end, each at a multiple of 64 bytes. Without a base it only adds up their sizes.
struct ColumnPlacer {
  std::uint8_t* base = nullptr;
  std::size_t bytes = 0;

  template <class View>
  void place(View& view, std::size_t length) {
    using Value = typename View::value_type;
    if (base != nullptr) view = View(reinterpret_cast<Value*>(base + bytes), length);
    bytes += (length * sizeof(Value) + 63) / 64 * 64;
  }
};

}  // namespace

template <class Space>
void Frame<Space>::allocate(const ExecSpace& exec, const FrameShape& shape) {
  checkLimits(shape);
  ColumnPlacer placer;
  const auto place = [&](const char*, std::uint64_t length, auto& view) { placer.place(view, length); };
  detail::forEachFrameColumn(shape, place, *this);
  placer = {storage.reserve(exec, "tpczip::frame", placer.bytes), 0};
  detail::forEachFrameColumn(shape, place, *this);
}

template <class Space>
void CompressedFrame<Space>::allocate(const ExecSpace& exec, const FrameHeader& newHeader) {
  checkHeader(newHeader);
  header = newHeader;
  ColumnPlacer placer;
  const auto place = [&](ColumnInfo column, auto& view) { placer.place(view, header.count(column.length)); };
  forEachColumn(place, *this);
  buffer.allocate(exec, placer.bytes);
  placer = {buffer.view.data(), 0};
  forEachColumn(place, *this);
}

template struct Frame<DeviceSpace>;
template struct CompressedFrame<DeviceSpace>;
#ifdef TPCZIP_GPU
template struct Frame<MirrorSpace>;
template struct CompressedFrame<MirrorSpace>;
#endif

}  // namespace tpczip
