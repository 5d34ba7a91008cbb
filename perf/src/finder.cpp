#include <algorithm>

#include "frames.hpp"
#include "suite.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::perf {
namespace {

/// The most that Kokkos holds at a time, of what it allocates in `call`.
double peakBytesOf(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  static double held = 0;
  static double most = 0;
  held = most = 0;
  tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t bytes) {
    most = std::max(most, held += static_cast<double>(bytes));
  });
  tools::set_deallocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t bytes) {
    held -= static_cast<double>(bytes);
  });
  call();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return most;
}

/// Compresses a frame that has been decoded, and so has no tracks.
struct BareCompression {
  Workspace workspace;
  DeviceFrame bare;
  DeviceCompressedFrame columns;

  BareCompression(const HostFrame& frame, Kernels kernels) : workspace(kernels) {
    const ExecSpace exec;
    DeviceFrame original;
    toDevice(exec, frame, original);
    compress(exec, original, kLossy, workspace, columns);
    decompress(exec, columns, {}, workspace, bare);
  }

  /// Also counts the peak of a first call, and the size with the encoding `ans`.
  static Work workOn(const std::shared_ptr<BareCompression>& own, Kernels kernels, bool findTracks, int threads) {
    const ExecSpace exec = withThreads(threads);
    const CompressionSettings settings{.truncate = true, .rejection = Rejection::A, .findTracks = findTracks};
    Workspace fresh(kernels);
    DeviceCompressedFrame columns;
    const double peak = peakBytesOf([&] { compress(exec, own->bare, settings, fresh, columns); });
    Bytes<DeviceSpace> coded;
    encodeAns(exec, columns, fresh, coded);
    return {own->bare.time.size(), [=, bytes = static_cast<double>(coded.view.size())](Counters& counters) {
              compress(exec, own->bare, settings, own->workspace, own->columns);
              counters["peak_bytes"] += peak;
              counters["bytes"] += bytes;
            }};
  }
};

}  // namespace

void addFinder(const Suite& suite) {
  const Kernels kernels = suite.options().kernels;
  for (const std::uint64_t copies : suite.options().copies) {
    const auto shared =
        lazily([&suite, copies, kernels] { return BareCompression(repeated(suite.base(), copies), kernels); });
    const auto add = [&](const std::string& name, bool findTracks, int threads) {
      suite.add(name + copiesName(copies) + onThreads(threads),
                [=] { return BareCompression::workOn(shared(), kernels, findTracks, threads); });
    };
    add("finder/off/", false, 1);
    for (const int threads : suite.options().threads) add("finder/on/", true, threads);
  }
}

}  // namespace tpczip::perf
