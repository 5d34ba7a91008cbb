#include "support/offsets.hpp"

#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

template <class Length>
Segments scanLengths(const Launcher& launcher, const std::string& name, const Length* lengths, U32 count) {
  U32* const starts = launcher.scratch<U32>(name, count + std::size_t{1});
  U64 total = 0;
  Kokkos::parallel_scan(
      "tpczip::offsets::" + name, RangePolicy(launcher.exec(), 0, count + 1),
      KOKKOS_LAMBDA(U32 segment, U64 & sum, bool isFinal) {
        if (isFinal) starts[segment] = static_cast<U32>(sum);
        if (segment < count) sum += lengths[segment];
      },
      total);
  return {starts, count, total};
}

}  // namespace

Segments segmentsOf(const Launcher& launcher, const std::string& name, const U32* lengths, U32 count) {
  return scanLengths(launcher, name, lengths, count);
}

Segments segmentsOf(const Launcher& launcher, const std::string& name, const U16* lengths, U32 count) {
  return scanLengths(launcher, name, lengths, count);
}

U32 longestSegment(const Launcher& launcher, const Segments& segments) {
  U32 longest = 0;
  Kokkos::parallel_reduce(
      "tpczip::offsets::longest", RangePolicy(launcher.exec(), 0, segments.count),
      KOKKOS_LAMBDA(U32 segment, U32 & most) { most = greater(most, segments.length(segment)); },
      Kokkos::Max<U32>(longest));
  return longest;
}

template <class T>
std::optional<U32> firstAtLeast(const Launcher& launcher, const T* values, U64 count, U32 limit) {
  return firstWhere(
      launcher, "tpczip::check::range", static_cast<U32>(count),
      KOKKOS_LAMBDA(std::size_t index) { return values[index] >= limit; });
}

template std::optional<U32> firstAtLeast(const Launcher&, const U8*, U64, U32);
template std::optional<U32> firstAtLeast(const Launcher&, const U32*, U64, U32);

}  // namespace tpczip::detail
