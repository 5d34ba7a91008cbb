#include "support/codec_calls.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "simulate/simulate.hpp"
#include "support/resealed.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::test {
namespace {

/// Copies `from` to the device, calls work(exec, input, workspace, output), and copies the output back.
template <class DeviceIn, class DeviceOut, class HostIn, class Work>
auto throughDevice(const HostIn& from, Kernels kernels, const Work& work) {
  const ExecSpace exec;
  Workspace workspace(kernels);
  DeviceIn input;
  DeviceOut output;
  toDevice(exec, from, input);
  work(exec, input, workspace, output);
  return hostCopy(output);
}

template <class View>
bool sameBytes(const View& a, const View& b) {
  return a.size() == b.size() && (a.size() == 0 || std::memcmp(a.data(), b.data(), a.size() * sizeof(*a.data())) == 0);
}

}  // namespace

HostFrame simulated(const detail::SimulationSettings& settings, std::uint64_t frameIndex) {
  HostFrame frame;
  detail::simulate(settings, frameIndex, frame);
  return frame;
}

HostCompressedFrame compressed(const HostFrame& frame, const CompressionSettings& settings, Kernels kernels) {
  return throughDevice<DeviceFrame, DeviceCompressedFrame>(
      frame, kernels,
      [&](auto& exec, auto& in, auto& workspace, auto& out) { compress(exec, in, settings, workspace, out); });
}

HostFrame decompressed(const HostCompressedFrame& columns, const DecompressionSettings& settings, Kernels kernels) {
  return throughDevice<DeviceCompressedFrame, DeviceFrame>(
      columns, kernels,
      [&](auto& exec, auto& in, auto& workspace, auto& out) { decompress(exec, in, settings, workspace, out); });
}

ByteVector ansEncoded(const HostCompressedFrame& columns, Kernels kernels) {
  const auto bytes = throughDevice<DeviceCompressedFrame, Bytes<DeviceSpace>>(columns, kernels, encodeAns);
  return {bytes.view.data(), bytes.view.data() + bytes.view.size()};
}

HostCompressedFrame ansDecoded(const FrameHeader& header, const ByteVector& bytes, Kernels kernels) {
  // Of exactly this size, so that a sanitizer sees a read past the end.
  const Bytes<MirrorSpace> host{MirrorView<std::uint8_t>("coded", bytes.size()), {}};
  std::copy(bytes.begin(), bytes.end(), host.view.data());
  return throughDevice<Bytes<DeviceSpace>, DeviceCompressedFrame>(
      host, kernels,
      [&](auto& exec, auto& in, auto& workspace, auto& out) { decodeAns(exec, header, in.view, workspace, out); });
}

std::string difference(const HostCompressedFrame& a, const HostCompressedFrame& b) {
  std::string first = a.header == b.header ? "" : "header";
  forEachColumn(
      [&](ColumnInfo column, const auto& left, const auto& right) {
        if (first.empty() && !sameBytes(left, right)) first = column.name;
      },
      a, b);
  return first;
}

std::string difference(const HostFrame& a, const HostFrame& b) {
  std::string first = a.solenoidBz == b.solenoidBz && a.maxTimeBin == b.maxTimeBin ? "" : "header";
  detail::forEachFrameColumn(
      a.shape(),
      [&](const char* name, std::uint64_t /*length*/, const auto& left, const auto& right) {
        if (first.empty() && !sameBytes(left, right)) first = name;
      },
      a, b);
  return first;
}

HostCompressedFrame expectRoundTrip(const HostFrame& frame, const CompressionSettings& settings) {
  HostCompressedFrame columns = compressed(frame, settings, Kernels::host);
  EXPECT_EQ(difference(columns, compressed(frame, settings, Kernels::team)), "");
  const ByteVector bytes = ansEncoded(columns, Kernels::host);
  EXPECT_TRUE(bytes == ansEncoded(columns, Kernels::team));

  HostFrame reference;
  detail::referenceDecompress(columns, true, reference);
  const detail::Comparison comparison = detail::compareWithOriginal(frame, settings, reference);
  EXPECT_TRUE(comparison.equal()) << comparison.describe();
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    EXPECT_EQ(difference(ansDecoded(columns.header, bytes, kernels), columns), "");
    EXPECT_EQ(difference(decompressed(columns, {true, {}}, kernels), reference), "");
  }
  return columns;
}

int expectDamageToShow(const FrameHeader& header, const ByteVector& bytes, int rounds) {
  const HostFrame expected = decompressed(ansDecoded(header, bytes));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    ByteVector damaged = bytes;
    const std::size_t reach = round % 2 == 0 ? damaged.size() : 3000;
    for (int change = 0; change <= round % 4; ++change)
      damaged[1 + random() % (reach - 1)] = static_cast<std::uint8_t>(random());
    try {
      const Kernels kernels = round % 3 == 0 ? Kernels::team : Kernels::host;
      EXPECT_EQ(difference(decompressed(ansDecoded(header, resealed(damaged), kernels)), expected), "");
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

void expectError(ErrorKind kind, const std::string& text, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "no error, expected one with: " << text;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(text));
  }
}

}  // namespace tpczip::test
