#include <numeric>

#include "frames.hpp"
#include "sort/row_sort_team.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

struct SortTestScratch : detail::ScratchLayout {
  static constexpr detail::Pool kPool = detail::Pool::late;
  std::uint32_t clusters;
  std::uint32_t longest;
  detail::RowSortScratch sort{*this, clusters, longest};
};

std::vector<std::uint32_t> onHost(const DeviceView<std::uint32_t>& view) {
  return valuesOf(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view));
}

/// Rows of these lengths, whose clusters have one of `positions` times and pads. Gives whether any was crowded.
bool expectSortsToAgree(const std::vector<std::uint32_t>& lengths, std::uint32_t positions, SortOrder order) {
  const std::uint32_t count = std::accumulate(lengths.begin(), lengths.end(), 0U);
  std::mt19937 random(positions);
  std::vector<detail::Record> values(count);
  for (detail::Record& record : values) {
    const auto position = static_cast<std::uint32_t>(random() % positions);
    record = detail::Record{0, 0, static_cast<std::uint32_t>(random() % 50), 0}.at(position * 977, position * 31);
  }
  const ExecSpace exec;
  Workspace workspace(Kernels::team);
  const detail::Context context(exec, workspace);
  const DeviceView<detail::Record> records("records", count);
  const DeviceView<std::uint32_t> rowLengths("lengths", lengths.size());
  const DeviceView<std::uint32_t> starts("starts", lengths.size() + 1);
  context.copyToDevice(detail::viewAs<std::uint8_t>(records), values.data());
  context.copyToDevice(detail::viewAs<std::uint8_t>(rowLengths), lengths.data());
  const detail::Segments rows = detail::segmentsOf(context, rowLengths, starts);
  const auto scratch = context.scratch<SortTestScratch>(count, std::ranges::max(lengths)).sort;

  const DeviceView<std::uint32_t> byTeams("byTeams", count);
  const DeviceView<std::uint32_t> byPeer("byPeer", count);
  const detail::RecordArray array{records};
  detail::sortRowsInTeams(context, rows, array, order, scratch, byTeams);
  const bool wasCrowded =
      context.valueOf(detail::largestOf(context, detail::slice(scratch.crowdedLengths, 0, rows.count))) != 0;
  const DeviceView<std::int64_t> keys("keys", count);
  const DeviceView<std::uint32_t> indices("indices", count);
  detail::sortRowsWithKokkosKernels<detail::RecordArray>(context, rows, rows, {array, order}, keys, indices, byPeer);
  EXPECT_EQ(onHost(byTeams), onHost(byPeer));

  std::vector<std::uint32_t> expected(count);
  std::iota(expected.begin(), expected.end(), 0U);
  const auto key = [&](std::uint32_t at) {
    return std::pair(detail::positionKey(order, {values[at].time(), values[at].pad()}), values[at].qMax());
  };
  auto first = expected.begin();
  for (const std::uint32_t length : lengths) {
    std::ranges::stable_sort(first, first + length, {}, key);
    first += length;
  }
  EXPECT_EQ(onHost(byTeams), expected);
  return wasCrowded;
}

TEST(Shapes, TeamSortAgreesWithKokkosKernels) {
  for (const std::uint32_t positions : {1U, 40U, 1U << 20})
    EXPECT_EQ(expectSortsToAgree({0, 1, 2, 63, 65, 0, 700}, positions, SortOrder::time), positions == 1);
  EXPECT_FALSE(expectSortsToAgree({33, 300}, 500, SortOrder::zPadTime));
}

TEST(RowSort, LargeRowsStayWithTheTeamUnlessTheyAreCrowded) {
  for (const SortOrder order : {SortOrder::time, SortOrder::pad})
    EXPECT_FALSE(expectSortsToAgree({20'000, 5, 70'000}, 1U << 20, order));
  // Each of these needs its own turn with Kokkos Kernels, but for the short ones.
  EXPECT_TRUE(expectSortsToAgree({20'000, 5, 70'000, 500, 60'000}, 3, SortOrder::pad));
}

}  // namespace
}  // namespace tpczip::test
