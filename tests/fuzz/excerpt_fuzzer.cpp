// The input is a selection, and changes to a frame's index for selections and to the start of its bytes, where the
// tables, the list of blocks, the rows and the tracks lie.

#include "accepts.hpp"
#include "mutated_frame.hpp"
#include "support/indexed_frame.hpp"
#include "tpczip/internal/reach.hpp"

namespace {

tpczip::test::IndexedFrame frameWithIndex(tpczip::test::FuzzFixture& fixture) {
  tpczip::HostFrame original;
  tpczip::detail::simulate({.clusters = 2 * tpczip::detail::kFewestClustersWithReach}, 0, original);
  compress(fixture.exec, original, {}, fixture.host, fixture.columns);
  return tpczip::test::IndexedFrame::of(fixture.columns, fixture.host);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  static const tpczip::test::IndexedFrame valid = frameWithIndex(fixture);
  tpczip::test::Changes changes(data, size);
  tpczip::Workspace& workspace = fixture.workspace(changes);
  tpczip::DecompressionSettings settings{.withTracks = changes.take(1) % 2 == 0, .filters = {}};
  settings.filters.sectors = {changes.take(1) % tpczip::kSectors, changes.take(1) % tpczip::kSectors};
  settings.filters.timeFrom = changes.take(1);
  tpczip::test::IndexedFrame frame = valid;
  const std::size_t word = changes.take(1) % frame.reach.size();
  frame.reach[word] ^= changes.take(4);
  changes.applyTo(frame.bytes);
  frame.reseal();
  tpczip::test::accepts([&] { frame.select(settings, workspace, fixture.decoded); });
  return 0;
}
