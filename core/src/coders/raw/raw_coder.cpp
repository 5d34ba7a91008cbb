#include "coders/coders.hpp"

// Method 0: the columns as they are, one after the other.
namespace tpczip::detail::ans {
namespace {

/// Calls visit(column, offset), and gives the offset after the last.
template <class Visit>
std::size_t eachRawColumn(const DeviceCompressedFrame& compressed, const Visit& visit) {
  std::size_t at = sizeof(Prologue);
  forEachColumn(
      [&](ColumnInfo /*column*/, const auto& view) {
        visit(viewAs<U8>(view), at);
        at += viewAs<U8>(view).size();
      },
      compressed);
  return at;
}

bool writeRaw(const Context& context, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded) {
  const TimedRegion region = context.region("ansPack");
  coded.allocate(context.exec(), rawSize(compressed.header));
  const Prologue prologue = prologueOf(compressed.header, Method::raw);
  context.copyToDevice(slice(coded.view, 0, sizeof(prologue)), &prologue);
  const std::size_t end = eachRawColumn(compressed, [&](UnmanagedView<U8> column, std::size_t at) {
    context.copy(slice(coded.view, at, column.size()), column);
  });
  context.fill(slice(coded.view, end, coded.view.size() - end), 0);
  sealWithChecksum(context, coded.view);
  return true;
}

void readRaw(const Context& context, const FrameHeader& header, const Prologue& /*prologue*/,
             UnmanagedView<const U8> bytes, DeviceCompressedFrame& compressed) {
  const TimedRegion region = context.region("ansDecode");
  requireIntact(bytes.size() == rawSize(header), "is shorter than its raw columns");
  compressed.allocate(context.exec(), header);
  eachRawColumn(compressed, [&](UnmanagedView<U8> column, std::size_t at) {
    context.copy(column, slice(bytes, at, column.size()));
  });
}

void addRawShares(const FrameHeader& header, const Prologue& /*prologue*/, const AddShare& add) {
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column,
                    const auto& view) { add(column.name, header.count(column.length) * sizeof(*view.data())); },
                types);
}

}  // namespace

Coder rawCoder() {
  return {Method::raw, writeRaw, readRaw, addRawShares, [](PoolSizes&, const FrameHeader&, bool) {}};
}

}  // namespace tpczip::detail::ans
