#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

#include "tpczip/scan.hpp"

namespace tpczip::test {
namespace {

/// `offset` moves the output off its alignment.
template <class T>
void expectSerialSums(std::size_t count, std::size_t offset, bool inPlace, Kernels kernels) {
  using HostView = Kokkos::View<T*, Kokkos::HostSpace>;
  std::mt19937_64 random(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random());
  const DeviceView<T> room("room", offset + count);
  const DeviceView<T> to(room.data() + offset, count);
  const DeviceView<T> from = inPlace ? to : DeviceView<T>("from", count);
  Kokkos::deep_copy(from, HostView(values.data(), count));

  ScanState state;
  T total = 1;
  Kokkos::deep_copy(total, exclusiveSum(ExecSpace(), from, to, state, kernels));
  std::vector<T> sums(count);
  Kokkos::deep_copy(HostView(sums.data(), count), to);
  EXPECT_EQ(total, std::accumulate(values.begin(), values.end(), T{0})) << count;
  std::exclusive_scan(values.begin(), values.end(), values.begin(), T{0});
  EXPECT_TRUE(sums == values) << count << " elements at " << offset;
}

TEST(ExclusiveSum, EqualsASerialSumAtAnyLengthAndAlignment) {
  for (const std::size_t count : {0, 1, 17, 16383, 16384, 16385, 100003, 2100001}) {
    expectSerialSums<std::uint32_t>(count, count % 7, count % 2 == 0, Kernels::automatic);
    expectSerialSums<std::uint64_t>(count, count % 5, count % 2 != 0, Kernels::automatic);
  }
  expectSerialSums<std::uint32_t>(5000, 1, false, Kernels::team);
}

TEST(ExclusiveSum, RefusesViewsOfDifferentLengths) {
  ScanState state;
  EXPECT_THROW(
      exclusiveSum(ExecSpace(), DeviceView<std::uint32_t>("from", 3), DeviceView<std::uint32_t>("to", 2), state),
      Error);
}

}  // namespace
}  // namespace tpczip::test
