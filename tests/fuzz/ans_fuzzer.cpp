#include "mutated_frame.hpp"
#include "support/resealed.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  const auto& [columns, coded] = fixture.valid(changes);
  tpczip::Workspace& workspace = fixture.workspace(changes);
  std::vector<std::uint8_t> bytes(coded.view.data(), coded.view.data() + coded.view.size());
  if (changes.take(1) == 0xFF) bytes.resize(changes.take(2) % bytes.size());
  changes.applyTo(bytes);
  bytes = tpczip::test::resealed(bytes);
  bytes.shrink_to_fit();
  try {
    decodeAns(fixture.exec, columns.header, tpczip::DeviceView<const std::uint8_t>(bytes.data(), bytes.size()),
              workspace, fixture.columns);
    decompress(fixture.exec, fixture.columns, {}, workspace, fixture.decoded);
  } catch (const tpczip::Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
