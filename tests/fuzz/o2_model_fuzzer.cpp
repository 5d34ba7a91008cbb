// The input is the columns of a few tracks. Both shapes and the reference decoder must agree on all that O2's model
// makes of them: the clusters, and which are lost and clamped.

#include "mutated_frame.hpp"
#include "tpczip/internal/reference.hpp"

namespace {

using tpczip::test::Changes;

tpczip::FrameHeader headerFrom(Changes& input, std::vector<std::uint16_t>& lengths) {
  tpczip::FrameHeader header;
  header.trackModel = tpczip::kTrackModelO2 + input.take(1) % 3;
  header.nCompressionModes = tpczip::kModeTrackModel | (input.take(1) & tpczip::kModeDifferences);
  header.solenoidBz = input.take(1) % 4 == 0 ? Kokkos::bit_cast<float>(input.take(4) & 0xFF7FFFFF)
                                             : static_cast<float>(input.take(1)) / 16 - 8;
  header.maxTimeBin = static_cast<std::int32_t>(input.take(4) >> input.take(1) % 32);
  lengths.resize(header.nTracks = input.take(1) % 24 + 1);
  for (std::uint16_t& length : lengths)
    header.nAttachedClusters += length = input.take(1) + (input.take(1) == 255 ? 200 : 1);
  header.nInputClusters = header.nAttachedClusters;
  return header;
}

/// Mostly small, as real residuals are, so that tracks live long.
std::uint32_t residualFrom(Changes& input) {
  const auto small = static_cast<std::int8_t>(input.take(1));
  return small == 127 ? input.take(4) : static_cast<std::uint32_t>(+small);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::DeviceCompressedFrame& columns = fixture.columns;
  Changes input(data, size);
  std::vector<std::uint16_t> lengths;
  columns.allocate(fixture.exec, headerFrom(input, lengths));
  forEachColumn([](tpczip::ColumnInfo, const auto& view) { Kokkos::deep_copy(view, 0); }, columns);
  std::size_t residual = 0;
  for (std::size_t track = 0; track < lengths.size(); ++track) {
    columns.nTrackClusters(track) = lengths[track];
    columns.qPtA(track) = input.take(1) + 127;
    columns.rowA(track) = input.take(1) % tpczip::kRows;
    columns.sliceA(track) = input.take(1) % tpczip::kSectors;
    columns.padA(track) = input.take(2);
    columns.timeA(track) = input.take(4);
    for (const std::size_t end = residual + lengths[track] - 1; residual < end; ++residual) {
      const std::uint32_t step = input.take(1);
      columns.rowDiffA(residual) = step < 240 ? (step + 1) % 3 : input.take(1) % tpczip::kRows;
      columns.sliceLegDiffA(residual) = step < 248 ? 0 : input.take(1) % (2 * tpczip::kSectors);
      columns.padResA(residual) = residualFrom(input);
      columns.timeResA(residual) = residualFrom(input);
    }
  }
  // Each throws, and so ends the fuzzer, if it finds another digest or other counts.
  adoptColumns(fixture.exec, columns, {}, fixture.host, fixture.decoded);
  decompress(fixture.exec, columns, {true, {}}, fixture.team, fixture.decoded);
  tpczip::detail::referenceDecompress(columns, true, fixture.decoded);
  return 0;
}
