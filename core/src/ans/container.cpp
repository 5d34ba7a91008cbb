#include "ans/container.hpp"

#include <cstring>

#include "ans/stream_sizes.hpp"
#include "frame/checks.hpp"
#include "frame/memory_needs.hpp"
#include "support/loops.hpp"
#include "support/vectors.hpp"

namespace tpczip::detail {

U64 ans::checksumOf(const Launcher& launcher, const U8* bytes, std::size_t size) {
  return sumOver(
      launcher, "tpczip::ans::checksum", static_cast<U32>(size / sizeof(U64)), KOKKOS_LAMBDA(std::size_t index) {
        U64 word = 0;
        memcpy(&word, bytes + sizeof(word) * index, sizeof(word));
        // Every step is one-to-one, so a change within one word always changes the sum.
        const U64 spread = (keptScalar(word) ^ ((index + 1) * 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
        const U64 mixed = (spread ^ (spread >> 32)) * 0x94D049BB133111EB;
        return mixed ^ (mixed >> 32);
      });
}

void ans::writeChecksum(const Launcher& launcher, U8* bytes, std::size_t size) {
  const U64 checksum = checksumOf(launcher, bytes, size - kChecksumBytes);
  launcher.copyToDevice(bytes + size - kChecksumBytes, &checksum, kChecksumBytes);
}

std::size_t ans::rawSize(const FrameHeader& header) { return sealedSize(sizeof(Prologue) + columnBytes(header)); }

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
