#include <algorithm>
#include <cstdlib>
#include <vector>

#include "accepts.hpp"
#include "mutated_frame.hpp"
#include "tpczip/internal/reference.hpp"

using tpczip::test::accepts;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  const tpczip::DeviceCompressedFrame& valid = fixture.valid(changes).columns;
  tpczip::Workspace& workspace = fixture.workspace(changes);
  tpczip::DeviceCompressedFrame& columns = fixture.columns;
  columns.allocate(fixture.exec, valid.header);
  columns.header.nCompressionModes ^= changes.take(1) / 32;
  columns.header.solenoidBz =
      Kokkos::bit_cast<float>(Kokkos::bit_cast<std::uint32_t>(columns.header.solenoidBz) ^ changes.take(4));
  std::vector<std::uint8_t> bytes;
  forEachColumn(
      [&](tpczip::ColumnInfo, const auto& view) {
        bytes.insert(bytes.end(), reinterpret_cast<const std::uint8_t*>(view.data()),
                     reinterpret_cast<const std::uint8_t*>(view.data() + view.size()));
      },
      valid);
  changes.applyTo(bytes);
  const std::uint8_t* next = bytes.data();
  forEachColumn(
      [&](tpczip::ColumnInfo, const auto& view) {
        const std::size_t length = view.size() * sizeof(*view.data());
        std::copy_n(next, length, reinterpret_cast<std::uint8_t*>(view.data()));
        next += length;
      },
      columns);

  const bool fast = accepts([&] { decompress(fixture.exec, columns, {true, {}}, workspace, fixture.decoded); });
  const bool reference = accepts([&] { tpczip::detail::referenceDecompress(columns, true, fixture.decoded); });
  if (fast != reference) std::abort();
  return 0;
}
