#include "support/codec_calls.hpp"

#include <algorithm>
#include <cstring>

#include "tpczip/codec.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/reference.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::test {
namespace {

/// Copies `from` to the device, calls work(exec, input, workspace, output), and copies the output back.
template <class DeviceIn, class DeviceOut, class HostOut, class HostIn, class Work>
HostOut throughDevice(const HostIn& from, Kernels kernels, const Work& work) {
  const ExecSpace exec;
  Workspace workspace(kernels);
  DeviceIn input;
  DeviceOut output;
  HostOut result;
  toDevice(exec, from, input);
  work(exec, input, workspace, output);
  toHost(exec, output, result);
  exec.fence();
  return result;
}

template <class View>
bool sameBytes(const View& a, const View& b) {
  return a.size() == b.size() && (a.size() == 0 || std::memcmp(a.data(), b.data(), a.size() * sizeof(*a.data())) == 0);
}

}  // namespace

HostCompressedFrame compressed(const HostFrame& frame, const CompressionSettings& settings, Kernels kernels) {
  return throughDevice<DeviceFrame, DeviceCompressedFrame, HostCompressedFrame>(
      frame, kernels,
      [&](auto& exec, auto& in, auto& workspace, auto& out) { compress(exec, in, settings, workspace, out); });
}

HostFrame decompressed(const HostCompressedFrame& columns, const DecompressionSettings& settings, Kernels kernels) {
  return throughDevice<DeviceCompressedFrame, DeviceFrame, HostFrame>(
      columns, kernels,
      [&](auto& exec, auto& in, auto& workspace, auto& out) { decompress(exec, in, settings, workspace, out); });
}

ByteVector ansEncoded(const HostCompressedFrame& columns, Kernels kernels) {
  const auto bytes =
      throughDevice<DeviceCompressedFrame, Bytes<DeviceSpace>, Bytes<MirrorSpace>>(columns, kernels, encodeAns);
  return {bytes.view.data(), bytes.view.data() + bytes.view.size()};
}

HostCompressedFrame ansDecoded(const FrameHeader& header, const ByteVector& bytes, Kernels kernels) {
  // Of exactly this size, so that a sanitizer sees a read past the end.
  const Bytes<MirrorSpace> host{MirrorView<std::uint8_t>("coded", bytes.size()), {}};
  std::copy(bytes.begin(), bytes.end(), host.view.data());
  return throughDevice<Bytes<DeviceSpace>, DeviceCompressedFrame, HostCompressedFrame>(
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
