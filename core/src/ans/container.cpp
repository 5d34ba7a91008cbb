#include "ans/container.hpp"

#include <cstring>

#include "ans/stream_sizes.hpp"
#include "frame/checks.hpp"
#include "frame/memory_needs.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {

U64 ans::checksumOf(const Launcher& launcher, const U8* bytes, std::size_t size) {
  return sumOver(
      launcher, "tpczip::ans::checksum", static_cast<U32>(size / 4), KOKKOS_LAMBDA(std::size_t index) {
        U32 word = 0;
        memcpy(&word, bytes + 4 * index, sizeof(word));
        const U32 key = (static_cast<U32>(index) + 1) * 0x9E3779B1;
        const U32 low = mixBits(mixBits(word ^ key, 0x85EBCA6B), 0xC2B2AE35);
        return U64{mixBits(low + key, 0x27D4EB2F)} << 32 | low;
      });
}

void ans::writeChecksum(const Launcher& launcher, U8* bytes, std::size_t size) {
  const U64 checksum = checksumOf(launcher, bytes, size - kChecksumBytes);
  launcher.copyToDevice(bytes + size - kChecksumBytes, &checksum, kChecksumBytes);
}

std::size_t ans::rawSize(const FrameHeader& header) {
  return sizeof(Prologue) + divideUp<U64>(columnBytes(header), 4) * 4 + kChecksumBytes;
}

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
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        add(column.name, prologue.method == ans::Method::raw ? header.count(column.length) * sizeof(*view.data()) : 0);
      },
      types);
#define TPCZIP_ADD(field, contexts, column) add(#column, prologue.fieldBytes[ans::field]);
  TPCZIP_ANS_FIELDS(TPCZIP_ADD)
#undef TPCZIP_ADD
  shares["overhead"] = left;
  return shares;
}

}  // namespace tpczip::detail
