#include "coders/container.hpp"

#include <cstring>

#include "coders/coders.hpp"
#include "execution/loops.hpp"
#include "execution/vectors.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/stream_sizes.hpp"

namespace tpczip::detail {

namespace ans {
namespace {

/// Of all but the last word. The bytes may lie at any address.
Scalar checksumOf(const Context& context, UnmanagedView<const U8> bytes) {
  return sumOver(
      context, "tpczip::ans::checksum", static_cast<U32>(bytes.size() / sizeof(U64) - 1),
      KOKKOS_LAMBDA(std::size_t index) {
        U64 word = 0;
        memcpy(&word, &bytes(sizeof(word) * index), sizeof(word));
        return checksumTerm(word, index);
      });
}

void checkCount(const char* name, U64 inHeader, U64 inStream) {
  if (inHeader == inStream) return;
  failData(std::string(name) + ": is " + std::to_string(inHeader) + ", but the dataset ans holds " +
           std::to_string(inStream));
}

}  // namespace

Prologue prologueOf(const FrameHeader& header, Method method) {
  Prologue prologue{};
  prologue.method = method;
  prologue.tracks = static_cast<U32>(header.nTracks);
  prologue.attached = static_cast<U32>(header.nAttachedClusters);
  prologue.unattached = static_cast<U32>(header.nUnattachedClusters);
  return prologue;
}

Prologue checkedPrologue(const Context& context, const FrameHeader& header, UnmanagedView<const U8> bytes) {
  const TimedRegion region = context.region("ansChecksum");
  const std::size_t size = bytes.size();
  requireIntact(size >= sizeof(Prologue) + kChecksumBytes && size % kChecksumBytes == 0,
                "is cut short, at " + std::to_string(size) + " bytes");
  const Scalar stored = context.newScalar();
  context.copy(bytesOf(stored), slice(bytes, size - kChecksumBytes, kChecksumBytes));
  const Scalar found = checksumOf(context, bytes);
  requireIntact(context.valueOf(found) == context.valueOf(stored), "its checksum differs: it is damaged or cut short");

  Prologue prologue{};
  context.copyToHost(&prologue, slice(bytes, 0, sizeof(prologue)));
  coderFor(prologue.method);  // A later method may mean something else by the rest.
  checkCount("nTracks", header.nTracks, prologue.tracks);
  checkCount("nAttachedClusters", header.nAttachedClusters, prologue.attached);
  checkCount("nUnattachedClusters", header.nUnattachedClusters, prologue.unattached);
  requireIntact(size <= rawSize(header), "is longer than its columns");
  requireIntact(prologue.differences <= 1, "its parameters are out of range");
  return prologue;
}

void sealWithChecksum(const Context& context, UnmanagedView<U8> bytes) {
  context.copy(slice(bytes, bytes.size() - kChecksumBytes, kChecksumBytes), bytesOf(checksumOf(context, bytes)));
}

std::size_t rawSize(const FrameHeader& header) { return sealedSize(sizeof(Prologue) + columnBytes(header)); }

}  // namespace ans

std::map<std::string, std::uint64_t> ansBytesByColumn(const FrameHeader& header, std::span<const std::uint8_t> coded) {
  ans::Prologue prologue{};
  if (coded.size() < sizeof(prologue)) failData("ans: is cut short");
  std::memcpy(&prologue, coded.data(), sizeof(prologue));

  std::map<std::string, std::uint64_t> shares;
  U64 left = coded.size();
  const auto add = [&](std::string_view column, U64 bytes) {
    shares[std::string(column)] += lesser(bytes, left);
    left -= lesser(bytes, left);
  };
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column, const auto& /*view*/) { add(column.name, 0); }, types);
  ans::coderFor(prologue.method).addShares(header, prologue, add);
  shares["overhead"] = left;
  return shares;
}

}  // namespace tpczip::detail
