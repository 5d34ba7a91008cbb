#include "accepts.hpp"
#include "mutated_frame.hpp"
#include "support/resealed.hpp"
#include "tpczip/file_reader.hpp"

namespace {

/// Nothing writes method 1 any more, so its frames come from the frozen files.
const tpczip::test::ValidFrame& frozenFrame(tpczip::test::FuzzFixture& fixture, std::uint32_t choice) {
  constexpr std::array kNames{"v1-ans-lossless-by-pad.h5", "v1-ans-no-differences.h5"};
  const auto [entry, isNew] = fixture.validFrames.try_emplace(100 + choice % kNames.size());
  if (isNew) {
    tpczip::FileReader file(std::string("tests/core/frozen/") + kNames.at(choice % kNames.size()));
    entry->second.columns.header = file.compressedInfo("tf0").header;
    file.read(fixture.exec, "tf0", entry->second.coded);
  }
  return entry->second;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  const std::uint32_t source = changes.take(1);
  const auto& [columns, coded] = source < 0xC0 ? fixture.valid(changes) : frozenFrame(fixture, source);
  tpczip::Workspace& workspace = fixture.workspace(changes);
  std::vector<std::uint8_t> bytes(coded.view.data(), coded.view.data() + coded.view.size());
  if (changes.take(1) == 0xFF) bytes.resize(changes.take(2) % bytes.size());
  changes.applyTo(bytes);
  bytes = tpczip::test::resealed(bytes);
  bytes.shrink_to_fit();
  tpczip::test::accepts([&] {
    decodeAns(fixture.exec, columns.header, tpczip::DeviceView<const std::uint8_t>(bytes.data(), bytes.size()),
              workspace, fixture.columns);
    decompress(fixture.exec, fixture.columns, {}, workspace, fixture.decoded);
  });
  return 0;
}
