#include <cstdlib>

#include "mutated_frame.hpp"
#include "tpczip/internal/reference.hpp"

namespace {

template <class Decode>
bool accepts(const Decode& decode) {
  try {
    decode();
    return true;
  } catch (const tpczip::Error&) {
    return false;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  const tpczip::DeviceCompressedFrame& valid = fixture.valid(changes).columns;
  tpczip::Workspace& workspace = fixture.workspace(changes);
  tpczip::DeviceCompressedFrame& columns = fixture.columns;
  columns.allocate(fixture.exec, valid.header);
  Kokkos::deep_copy(columns.buffer.view, valid.buffer.view);
  columns.header.nCompressionModes ^= changes.take(1) / 32;
  columns.header.solenoidBz =
      Kokkos::bit_cast<float>(Kokkos::bit_cast<std::uint32_t>(columns.header.solenoidBz) ^ changes.take(4));
  changes.applyTo({columns.buffer.view.data(), columns.buffer.view.size()});

  const bool fast = accepts([&] { decompress(fixture.exec, columns, {true, {}}, workspace, fixture.decoded); });
  const bool reference = accepts([&] { tpczip::detail::referenceDecompress(columns, true, fixture.decoded); });
  if (fast != reference) std::abort();
  return 0;
}
