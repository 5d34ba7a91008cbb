#include "coders/method2/layout.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

void addShares(const FrameHeader& /*header*/, const Prologue& prologue, const AddShare& add) {
  std::size_t index = 0;
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column, const auto& /*view*/) { add(column.name, prologue.statistics[index++]); },
                types);
}

void includeScratch(PoolSizes& pools, const FrameHeader& header, bool encodes) {
  (encodes ? includeEncodingScratch : includeDecodingScratch)(pools, header);
}

}  // namespace

Coder coder() { return {Method::interleaved, encode, decode, addShares, includeScratch}; }

}  // namespace tpczip::detail::ans::method2
