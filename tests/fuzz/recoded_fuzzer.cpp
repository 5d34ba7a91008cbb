// The input is changes to a frozen frame of method 3. Its checksums are made right again, but for that of O2's columns.

#include <cstring>

#include "accepts.hpp"
#include "mutated_frame.hpp"
#include "recoding/layout.hpp"
#include "support/resealed.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/internal/recoding.hpp"

namespace {

namespace detail = tpczip::detail;

const tpczip::test::ValidFrame& recodedFrame(tpczip::test::FuzzFixture& fixture, std::uint32_t choice) {
  constexpr std::array kNames{"m3-found-tracks.h5", "m3-no-differences.h5"};
  const auto [entry, isNew] = fixture.validFrames.try_emplace(choice % kNames.size());
  if (isNew) {
    tpczip::FileReader file(std::string("tests/core/frozen/") + kNames.at(choice % kNames.size()));
    entry->second.columns.header = file.compressedInfo("tf0").header;
    file.read(fixture.exec, "tf0", entry->second.coded);
  }
  return entry->second;
}

std::vector<std::uint8_t> changed(const tpczip::Bytes<tpczip::DeviceSpace>& coded, tpczip::test::Changes& changes) {
  std::vector<std::uint8_t> bytes(coded.view.data(), coded.view.data() + coded.view.size());
  detail::ans::Prologue prologue{};
  std::memcpy(&prologue, bytes.data(), sizeof(prologue));
  const std::span all(bytes);
  const auto own = all.subspan(sizeof(prologue), all.size() - detail::recoding::kWrappingBytes - prologue.tableBytes);
  const std::array parts{all, all.first(2 * sizeof(prologue)), all.subspan(sizeof(prologue) + own.size())};
  changes.applyTo(parts.at(changes.take(1) % parts.size()));
  std::ranges::copy(tpczip::test::resealed({own.begin(), own.end()}), own.begin());
  return tpczip::test::resealed(bytes);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto& fixture = tpczip::test::FuzzFixture::instance();
  tpczip::test::Changes changes(data, size);
  const tpczip::test::ValidFrame& valid = recodedFrame(fixture, changes.take(1));
  const tpczip::FrameHeader& header = valid.columns.header;
  tpczip::Workspace& workspace = fixture.workspace(changes);
  const std::vector<std::uint8_t> bytes = changed(valid.coded, changes);
  const tpczip::DeviceView<const std::uint8_t> coded(bytes.data(), bytes.size());
  // Columns that have the checksum are O2's, so an error in decoding those ends the fuzzer.
  if (tpczip::test::accepts([&] { decodeAns(fixture.exec, header, coded, workspace, fixture.columns); }))
    decompress(fixture.exec, fixture.columns, {}, workspace, fixture.decoded);
  tpczip::test::accepts([&] {
    detail::decodeRecoded(fixture.exec, header, coded, true, workspace, fixture.columns);
    detail::decompressRecoded(fixture.exec, header, fixture.columns, true, workspace, fixture.decoded);
  });
  return 0;
}
