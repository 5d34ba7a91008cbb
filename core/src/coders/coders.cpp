#include "coders/coders.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "tpczip/codec.hpp"

namespace tpczip {
namespace detail::ans {

namespace method1 {
Coder coder();
}
namespace method2 {
Coder coder();
}
Coder rawCoder();
Coder recodedCoder();

namespace {

/// In the order in which the encoder tries them.
const auto& coders() {
  static const std::array kCoders{method2::coder(), rawCoder(), method1::coder(), recodedCoder()};
  return kCoders;
}

}  // namespace

const Coder& coderFor(Method method) {
  for (const Coder& coder : coders()) {
    if (coder.method == method) return coder;
  }
  throw Error(ErrorKind::tooNew, "ans: its method is too new for this release");
}

void includeScratchOfCoders(PoolSizes& pools, const FrameHeader& header, bool encodes) {
  for (const Coder& coder : coders()) coder.includeScratch(pools, header, encodes);
}

}  // namespace detail::ans

void encodeAns(const ExecSpace& exec, const DeviceCompressedFrame& compressed, Workspace& workspace,
               Bytes<DeviceSpace>& coded) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::encodeAns");
  const detail::Context context(exec, workspace);
  detail::checkLengths(compressed);
  for (const auto& coder : detail::ans::coders()) {
    if (coder.encode != nullptr && coder.encode(context, compressed, coded)) break;
  }
  detail::waitFor(exec, "tpczip::encodeAns");
}

void decodeAns(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
               Workspace& workspace, DeviceCompressedFrame& compressed) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::decodeAns");
  const detail::Context context(exec, workspace);
  checkHeader(header);
  const auto prologue = detail::ans::checkedPrologue(context, header, coded);
  detail::ans::coderFor(prologue.method).decode(context, header, prologue, coded, compressed);
  detail::waitFor(exec, "tpczip::decodeAns");
}

}  // namespace tpczip
