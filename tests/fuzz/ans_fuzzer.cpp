#include "mutated_frame.hpp"
#include "support/resealed.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  fixture.compressWith(changes);
  tpczip::Workspace& workspace = fixture.workspace(changes);
  tpczip::Bytes<tpczip::DeviceSpace> coded;
  encodeAns(fixture.exec, fixture.columns, fixture.host, coded);

  std::vector<std::uint8_t> bytes(coded.view.data(), coded.view.data() + coded.view.size());
  bytes.resize(bytes.size() - changes.take(2) % bytes.size());
  changes.applyTo(bytes);
  bytes = tpczip::test::resealed(bytes);
  bytes.shrink_to_fit();
  try {
    decodeAns(fixture.exec, fixture.columns.header, tpczip::DeviceView<const std::uint8_t>(bytes.data(), bytes.size()),
              workspace, fixture.columns);
    decompress(fixture.exec, fixture.columns, {}, workspace, fixture.decoded);
  } catch (const tpczip::Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
