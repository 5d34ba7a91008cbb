#include "execution/segments.hpp"

#include <limits>

#include "execution/loops.hpp"

namespace tpczip::detail {
namespace {

template <class Length>
Scalar scanAnyLengths(const Context& context, UnmanagedView<const Length> lengths, UnmanagedView<U32> starts) {
  const U32 count = lengthOf(lengths);
  Scalar total = context.newScalar();
  Kokkos::parallel_scan(
      "tpczip::scanLengths", RangePolicy(context.exec(), 0, count + 1),
      KOKKOS_LAMBDA(U32 segment, U64 & sum, bool isFinal) {
        if (isFinal) starts(segment) = static_cast<U32>(sum);
        if (isFinal && segment == count) total() = sum;
        if (segment < count) sum += lengths(segment);
      });
  return total;
}

}  // namespace

Scalar scanLengths(const Context& context, UnmanagedView<const U32> lengths, UnmanagedView<U32> starts) {
  return scanAnyLengths(context, lengths, starts);
}

Scalar scanLengths(const Context& context, UnmanagedView<const U16> lengths, UnmanagedView<U32> starts) {
  return scanAnyLengths(context, lengths, starts);
}

Segments segmentsOf(const Context& context, UnmanagedView<const U32> lengths, UnmanagedView<U32> starts) {
  return {starts, lengthOf(lengths), context.valueOf(scanLengths(context, lengths, starts))};
}

Scalar largestOf(const Context& context, UnmanagedView<const U32> values) {
  return maxOver(context, "tpczip::largest", lengthOf(values), KOKKOS_LAMBDA(U32 index) { return values(index); });
}

template <class T>
Scalar firstAtLeast(const Context& context, UnmanagedView<const T> values, U32 limit) {
  const auto most = static_cast<T>(lesser<U32>(limit - 1, std::numeric_limits<T>::max()));
  return firstWhere(
      context, "tpczip::check::range", lengthOf(values),
      KOKKOS_LAMBDA(std::size_t index) { return static_cast<T>((values(index) > most) | (limit == 0)); });
}

template Scalar firstAtLeast(const Context&, UnmanagedView<const U8>, U32);
template Scalar firstAtLeast(const Context&, UnmanagedView<const U32>, U32);

}  // namespace tpczip::detail
