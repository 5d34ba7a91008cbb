#include <gtest/gtest.h>

#include <string>

#include "scan_cases.hpp"

namespace tpczip::test {
namespace {

class ScanShape : public testing::TestWithParam<ScanOptions> {
 protected:
  void SetUp() override {
    if (GetParam().teamSize > ExecSpace().concurrency()) GTEST_SKIP() << "too few threads for this team";
  }

  /// Exact where the shape states its items a thread.
  static std::size_t tileSize() {
    const ScanOptions& shape = GetParam();
    if (shape.itemsPerThread != 0) return static_cast<std::size_t>(shape.teamSize) * shape.itemsPerThread;
    return shape.kernels == Kernels::team ? 5 * static_cast<std::size_t>(shape.teamSize) : 7281;
  }

  void expectSerialResult(std::size_t count, std::uint64_t headEvery, std::uint64_t segmentLength) {
    ScanOptions options = GetParam();
    options.segmentLength = segmentLength;
    const std::vector<AffineItem> items = randomItems(random_, count, headEvery);
    EXPECT_TRUE(scanner_.scan(items, options) == scanSerially(items, segmentLength))
        << count << " elements, a head in " << headEvery << ", segments of " << segmentLength;
  }

 private:
  std::mt19937_64 random_{1};
  AffineScanner scanner_;
};

TEST_P(ScanShape, EqualsASerialScanAroundEachTileEdge) {
  const std::size_t tile = tileSize();
  for (const std::size_t count : {0 * tile, std::size_t{1}, tile - 1, tile, tile + 1, 2 * tile, 5 * tile - 1}) {
    expectSerialResult(count, 0, 0);
  }
}

TEST_P(ScanShape, RestartsAtHeadFlags) {
  const std::size_t tile = tileSize();
  for (const std::size_t every : {std::size_t{1}, std::size_t{3}, tile, 2 * tile}) {
    expectSerialResult(5 * tile + 1, every, 0);
  }
}

TEST_P(ScanShape, RestartsAtFixedLengths) {
  const std::size_t tile = tileSize();
  for (const std::size_t length : {std::size_t{1}, std::size_t{7}, tile, tile + 1, 2 * tile, std::size_t{1} << 40}) {
    expectSerialResult(4 * tile + 1, 0, length);
  }
  expectSerialResult(4 * tile + 1, tile, tile + 2);
}

std::vector<ScanOptions> scanShapes() {
  std::vector<ScanOptions> shapes;
  for (const int items : {0, 1, 33}) shapes.push_back({.teamSize = 1, .itemsPerThread = items});
  for (const int teamSize : {1, 3, 8, 32}) {
    for (const int items : {0, 2}) shapes.push_back({0, teamSize, items, Kernels::team});
  }
  return shapes;
}

std::string scanShapeName(const testing::TestParamInfo<ScanOptions>& info) {
  return std::string(info.param.kernels == Kernels::team ? "team_" : "host_") + std::to_string(info.param.teamSize) +
         "_items" + std::to_string(info.param.itemsPerThread);
}

INSTANTIATE_TEST_SUITE_P(Shapes, ScanShape, testing::ValuesIn(scanShapes()), scanShapeName);

TEST(ScanUnderLoad, NeverPairsANewFlagWithAnOldValueAndEnds) {
  // The state is reused, so the slots always hold the plausible values of the run before.
  AffineScanner scanner;
  std::mt19937_64 random(2);
  for (int run = 0; run < 3000; ++run) {
    ScanOptions options{.teamSize = 1, .itemsPerThread = 1 + run % 4};
    if (run % 2 == 0) options.kernels = Kernels::team;
    if (run % 100 == 0) options.teamSize = std::min(3, ExecSpace().concurrency());
    const std::vector<AffineItem> items = randomItems(random, random() % 400, run % 3 == 0 ? 50 : 0);
    ASSERT_TRUE(scanner.scan(items, options) == scanSerially(items, 0)) << "run " << run;
  }
}

/// Counts the elements whose exclusive sum of ones is not their index, and gives the total.
std::pair<std::uint64_t, std::uint32_t> sumOnes(std::uint64_t count, ScanState& state, const ScanOptions& options) {
  const ExecSpace exec;
  const Kokkos::View<std::uint32_t, MirrorSpace> wrong("wrong");
  const auto total = singlePassScan(
      "test::ones", exec, count, ScanSum<std::uint64_t>{}, KOKKOS_LAMBDA(std::uint64_t) { return std::uint64_t{1}; },
      KOKKOS_LAMBDA(std::uint64_t i, const ScanPrefix<std::uint64_t>& prefix, std::uint64_t) {
        if (prefix.exclusive != i) Kokkos::atomic_store(&wrong(), 1U);
      },
      state, options);
  const std::uint64_t sum = fetchTotal(exec, total);
  return {sum, wrong()};
}

TEST(Scan, CountsPastTwoToThe31) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "too slow under the sanitizers";
#endif
  const std::uint64_t count = (std::uint64_t{1} << 31) + 100'001;
  ScanState state;
  EXPECT_EQ(sumOnes(count, state, {}), std::pair(count, 0U));
}

TEST(Scan, ReusesItsState) {
  ScanState state;
  sumOnes(100'000, state, {});
  const auto memory = [&] { return state.storage.reserve(ExecSpace(), "test", 1); };
  const auto before = memory();
  EXPECT_EQ(sumOnes(90'000, state, {}), std::pair(std::uint64_t{90'000}, 0U));
  EXPECT_EQ(memory().data(), before.data());
}

TEST(Scan, CapsTheItemsAThread) {
  ScanState state;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    EXPECT_EQ(sumOnes(100'000, state, {0, 1, 1 << 30, kernels}), std::pair(std::uint64_t{100'000}, 0U));
  }
}

TEST(Scan, RefusesAnImpossibleShape) {
  ScanState state;
  EXPECT_THROW(sumOnes(10, state, {.teamSize = 1 << 20}), Error);
  EXPECT_THROW(sumOnes(10, state, {.teamSize = -1}), Error);
  EXPECT_THROW(sumOnes(10, state, {.itemsPerThread = -1}), Error);
}

std::vector<std::uint32_t> keepOdd(const std::vector<std::uint32_t>& numbers) {
  const ExecSpace exec;
  const MirrorView<std::uint32_t> in("in", numbers.size());
  const MirrorView<std::uint32_t> out("out", numbers.size());
  std::copy(numbers.begin(), numbers.end(), in.data());
  using Item = ScanItem<std::uint32_t, std::uint32_t>;
  ScanState state;
  const auto total = singlePassScan(
      "test::keepOdd", exec, in.size(), ScanSum<std::uint32_t>{},
      KOKKOS_LAMBDA(std::uint64_t i) { return Item{.value = in(i) % 2, .payload = in(i)}; },
      KOKKOS_LAMBDA(std::uint64_t, const ScanPrefix<std::uint32_t>& slot, const Item& item) {
        if (item.value != 0) out(slot.exclusive) = item.payload;
      },
      state);
  return {out.data(), out.data() + fetchTotal(exec, total)};
}

TEST(Scan, CompactsInOrder) { EXPECT_EQ(keepOdd({4, 7, 1, 8, 8, 3}), (std::vector<std::uint32_t>{7, 1, 3})); }

}  // namespace
}  // namespace tpczip::test
