#include "ans/tables.hpp"
#include "ans/tokens.hpp"
#include "support/loops.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail::ans {
namespace {

/// Gives zeros past its end.
class DescriptionReader {
 public:
  KOKKOS_FUNCTION DescriptionReader(const U8* bytes, U32 begin, U32 end) : bytes_(bytes), next_(begin), end_(end) {}

  KOKKOS_FUNCTION U32 take(U32 bits) {
    fill();
    const U32 value = lowBits(pending_, bits);
    pending_ >>= bits;
    pendingBits_ -= bits;
    return value;
  }

  KOKKOS_FUNCTION U32 takeExpGolomb(U32 order) {
    constexpr U32 kMostZeros = 10;
    fill();
    const auto zeros = static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(pending_ | 1U << kMostZeros));
    take(zeros + 1);
    return (1U << (zeros + order)) + take(zeros + order) - (1U << order);
  }

 private:
  KOKKOS_FUNCTION void fill() {
    for (; pendingBits_ < 16; pendingBits_ += 8) pending_ |= (next_ < end_ ? U32{bytes_[next_++]} : 0) << pendingBits_;
  }

  const U8* bytes_;
  U32 next_;
  U32 end_;
  U32 pending_ = 0;
  U32 pendingBits_ = 0;
};

/// Leaves the squared weights in `ranges`, and returns their sum, which is not 0.
KOKKOS_INLINE_FUNCTION U32 readMasses(DescriptionReader reader, U32* ranges) {
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) ranges[symbol] = 0;
  U32 total = 0;
  U32 next = 0;
  U32 weight = 0;
  for (U32 left = reader.take(8) + 1; left > 0 && next < kAlphabet; --left) {
    const U32 symbol = lesser(next + reader.takeExpGolomb(0), kAlphabet - 1);
    weight = clamped(weight + unzigzag(reader.takeExpGolomb(1)), 1U, 255U);
    ranges[symbol] = weight * weight;
    total += weight * weight;
    next = symbol + 1;
  }
  return total;
}

/// Each symbol gets one slot, and the rest go by how far its share is above one slot.
KOKKOS_INLINE_FUNCTION void shareSlots(U32 total, U32* ranges, U8* symbols) {
  const auto excess = [&](U32 symbol) { return greater(ranges[symbol] * kSlots, total) - total; };
  U32 spare = kSlots;
  U64 allExcess = 0;
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) {
    spare -= lesser(ranges[symbol], 1U);
    allExcess += excess(symbol);
  }
  U64 excessSoFar = 0;
  for (U32 symbol = 0, present = 0, begin = 0; begin < kSlots; ++symbol) {
    if (ranges[symbol] == 0) continue;
    excessSoFar += excess(symbol);
    const U32 end = ++present + static_cast<U32>(excessSoFar * spare / allExcess);
    ranges[symbol] = (end - begin) | begin << 16;
    if (symbols != nullptr) {
      for (std::size_t slot = begin; slot < end; ++slot) symbols[slot] = static_cast<U8>(symbol);
    }
    begin = end;
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION void copyTable(T* tables, std::size_t size, std::size_t to, std::size_t from) {
  memcpy(tables + to * size, tables + from * size, size * sizeof(T));
}

}  // namespace

Tables buildTables(const Launcher& launcher, TableBytes bytes, bool forDecoding) {
  U32* const lengths = launcher.scratch<U32>("descriptionLengths", kTables);
  forEach(
      launcher, "tpczip::ans::directory", kTables,
      KOKKOS_LAMBDA(std::size_t table) { lengths[table] = 2U * bytes.data[table]; });
  const Segments descriptions = segmentsOf(launcher, "descriptionStarts", lengths, kTables);

  U32* const ranges = launcher.scratch<U32>("ranges", kTableEntries);
  U8* const symbols = forDecoding ? launcher.scratch<U8>("slotSymbols", std::size_t{kTables} * kSlots) : nullptr;
  forEach(
      launcher, "tpczip::ans::buildTables", kTables, KOKKOS_LAMBDA(std::size_t table) {
        if (lengths[table] == 0 && table != TableGroup::ofTable(table).shared) return;
        const U32 begin = kDirectoryBytes + descriptions.starts[table];
        U32* const own = ranges + table * kAlphabet;
        const U32 total = readMasses({bytes.data, begin, lesser(begin + lengths[table], bytes.size)}, own);
        shareSlots(total, own, symbols != nullptr ? symbols + table * kSlots : nullptr);
      });
  // Copies, so that coding a symbol needs no look-up of which table its context uses.
  forEach(
      launcher, "tpczip::ans::copyShared", kTables, KOKKOS_LAMBDA(std::size_t table) {
        const U32 shared = TableGroup::ofTable(table).shared;
        if (lengths[table] != 0 || table == shared) return;
        copyTable(ranges, kAlphabet, table, shared);
        if (symbols != nullptr) copyTable(symbols, kSlots, table, shared);
      });
  return {ranges, symbols};
}

}  // namespace tpczip::detail::ans
