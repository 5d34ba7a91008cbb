#include "tpczip/internal/reach.hpp"

#include <bit>

#include "selection/checksums.hpp"
#include "tpczip/codec.hpp"

namespace tpczip {
namespace detail {
namespace {

using ans::joinedWords;

/// It covers all that the tracks' positions depend on. So it also does the digest's work of tying the header to the
/// bytes.
U64 sealOf(const FrameHeader& header, U64 ansChecksum, std::span<const U32> reach) {
  U64 sum = 0;
  U64 index = 0;
  const auto add = [&](U64 word) { sum += ans::checksumTerm(word, index++); };
  for (std::size_t at = 0; at < reach.size(); at += 2) add(joinedWords(reach[at], reach[at + 1]));
  add(ansChecksum);
  add(header.digest);
  add(joinedWords(std::bit_cast<U32>(header.solenoidBz), static_cast<U32>(header.maxTimeBin)));
  add(joinedWords(header.nCompressionModes, header.trackModel));
  return sum;
}

void appendChecksum(U64 checksum, std::vector<U32>& reach) {
  reach.push_back(static_cast<U32>(checksum));
  reach.push_back(static_cast<U32>(checksum >> 32));
}

/// Nothing unless `coded` is of this method.
std::vector<U32> sealedReachOf(const ExecSpace& exec, ans::Method method, const FrameHeader& header,
                               const DeviceCompressedFrame& columns, UnmanagedView<const U8> coded) {
  if (!columns.knowsReach || columns.reach.size() == 0 || coded.size() < sizeof(ans::Prologue)) return {};
  const auto fetch = [&](void* to, UnmanagedView<const U8> from) {
    Kokkos::deep_copy(exec, Kokkos::View<U8*, Kokkos::HostSpace>(static_cast<U8*>(to), from.size()), from);
    exec.fence("tpczip::reachOf");
  };
  ans::Prologue prologue{};
  fetch(&prologue, slice(coded, 0, sizeof(prologue)));
  if (prologue.method != method) return {};
  std::vector<U32> reach(columns.reach.size());
  fetch(reach.data(), viewAs<const U8>(columns.reach));
  if (method == ans::Method::recoded) {
    const ans::WrappingEnd end(prologue, coded.size());
    std::vector<U8> bytes(end.size);
    fetch(bytes.data(), slice(coded, end.offset, end.size));
    appendChecksum(end.checksumWith(prologue, bytes), reach);
  }
  U64 ansChecksum = 0;
  fetch(&ansChecksum, slice(coded, coded.size() - sizeof(ansChecksum), sizeof(ansChecksum)));
  appendChecksum(sealOf(header, ansChecksum, reach), reach);
  return reach;
}

}  // namespace

std::vector<U32> reachOfRecoded(const ExecSpace& exec, const FrameHeader& header, const DeviceCompressedFrame& own,
                                const DeviceView<const U8>& coded) {
  return sealedReachOf(exec, ans::Method::recoded, header, own, coded);
}

bool isReachOf(const FrameHeader& header, U64 ansChecksum, std::span<const U32> reach) {
  if (reach.size() < kReachWords + kReachSealWords || reach.size() % kReachSealWords != 0) return false;
  const std::size_t words = reach.size() - kReachSealWords;
  return joinedWords(reach[words], reach[words + 1]) == sealOf(header, ansChecksum, reach.first(words));
}

}  // namespace detail

std::vector<std::uint32_t> reachOf(const ExecSpace& exec, const DeviceCompressedFrame& compressed,
                                   const DeviceView<const std::uint8_t>& coded) {
  return detail::sealedReachOf(exec, detail::ans::Method::interleaved, compressed.header, compressed, coded);
}

}  // namespace tpczip
