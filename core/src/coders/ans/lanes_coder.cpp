#include "coders/ans/lanes_coder.hpp"

namespace tpczip::detail::ans {

Coder lanesCoder() {
  return {Method::coded, writeLanes, readLanes, [](PoolSizes& pools, const FrameHeader& header, bool encodes) {
            if (!encodes) return pools.includeFor<DecodingScratch>(header);
            pools.includeFor<EncodingScratch>(header);
            pools.includeFor<EncodingScratch::Late>(usualCodedBytes(header) / sizeof(U32));
          }};
}

}  // namespace tpczip::detail::ans
