#include <numeric>

#include "frames.hpp"
#include "sort/row_sort_host.hpp"
#include "support/codec_calls.hpp"

namespace tpczip::test {
namespace {

using detail::Record;

struct HostSortScratch : detail::ScratchLayout {
  static constexpr detail::Pool kPool = detail::Pool::late;
  std::uint32_t longest;
  detail::RowSortScratch sort{*this, longest, longest};
};

struct SortOneRow {
  detail::RowSortScratch scratch;
  detail::UnmanagedView<const Record> records;
  std::uint32_t likelySorted;
  SortOrder order;
  detail::UnmanagedView<std::uint32_t> tags;

  template <class W>
  KOKKOS_FUNCTION void run(std::uint32_t worker, std::uint32_t /*task*/) const {
    const detail::WorkerRow<W> own(scratch, worker);
    const std::uint32_t count = detail::lengthOf(records);
    for (std::uint32_t at = 0; at < count; ++at) own.unsorted[at] = records(at);
    own.sort(count, likelySorted, order, [](std::size_t) {});
    for (std::uint32_t at = 0; at < count; ++at) tags(at) = own.sorted[at].tag;
  }
};

struct RowCase {
  std::uint32_t count;
  std::uint32_t positions;  ///< The different times and pads.
  std::uint32_t sorted = 0;
  std::uint32_t likelySorted = sorted;
  SortOrder order = SortOrder::time;
  bool hasOutlier = false;
};

void expectSorted(const RowCase& row, Workspace& workspace) {
  std::mt19937 random(row.count + row.positions);
  std::vector<Record> values(row.count);
  for (Record& record : values) {
    const auto position = static_cast<std::uint32_t>(random() % row.positions);
    record = Record{0, 0, static_cast<std::uint32_t>(random() % 50), 0}.at(position / 3, position * 31 % 9000);
  }
  if (row.hasOutlier) values.back() = values.back().at(0xFFFFFF, 0xFFFF);
  const auto key = [&](const Record& record) {
    return std::pair(detail::positionKey(row.order, {record.time(), record.pad()}), record.qMax());
  };
  std::ranges::sort(values.begin(), values.begin() + row.sorted, {}, key);
  for (std::uint32_t at = 0; at < row.count; ++at) values[at].tag = at;

  const ExecSpace exec;
  const detail::Context context(exec, workspace);
  const DeviceView<Record> records("records", row.count);
  const DeviceView<std::uint32_t> tags("tags", row.count);
  context.copyToDevice(detail::viewAs<std::uint8_t>(records), values.data());
  detail::forEachTaskWithVectors(
      context, "test::sort", 1,
      SortOneRow{context.scratch<HostSortScratch>(row.count).sort, records, row.likelySorted, row.order, tags});

  std::vector<std::uint32_t> expected(row.count);
  std::iota(expected.begin(), expected.end(), 0U);
  std::ranges::stable_sort(expected, {}, [&](std::uint32_t at) { return key(values[at]); });
  EXPECT_EQ(valuesOf(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), tags)), expected)
      << row.count << " clusters at " << row.positions << " positions, " << row.sorted << " sorted";
}

TEST(HostSort, TakesRowsOfEveryLengthWithAnySortedStart) {
  Workspace workspace(Kernels::host);
  for (std::uint32_t count = 1; count < 300; ++count)
    expectSorted({count, count % 2 == 0 ? 1U << 24 : 2 * count, count * 7 % 11 * count / 10}, workspace);
}

TEST(HostSort, DoesNotTrustThatAStartIsSorted) {
  Workspace workspace(Kernels::host);
  for (const std::uint32_t sorted : {0U, 127U, 255U}) expectSorted({400, 5000, sorted, 256}, workspace);
}

TEST(HostSort, ComparesInFullWhereShortKeysAreEqual) {
  Workspace workspace(Kernels::host);
  for (const SortOrder order : {SortOrder::time, SortOrder::pad, SortOrder::zTimePad, SortOrder::zPadTime}) {
    for (const std::uint32_t positions : {1U, 40U, 30000U})
      expectSorted({1100, positions, 500, 500, order, true}, workspace);
  }
}

TEST(RowSort, LargeRowOfTheMostThatAWorkerTakesIsSorted) {
  Workspace workspace(Kernels::host);
  expectSorted({detail::kLongestHostRow, 1U << 24, 30000}, workspace);
}

}  // namespace
}  // namespace tpczip::test
