#pragma once

#include <type_traits>
#include <vector>

#include "ctf/recipe.hpp"
#include "report/results.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/internal/testing_switches.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::jobs {

struct OpenPart;

inline constexpr bool kHasOwnDeviceMemory = !std::is_same_v<DeviceSpace, MirrorSpace>;

/// Something on the host and its twin on the device.
template <template <class> class Data>
class Mirrored {
 public:
  Data<MirrorSpace>& host() { return host_; }

  /// On a CPU this is the host's object itself. Two that shared memory would keep the old alive when one grows.
  Data<DeviceSpace>& device() {
    if constexpr (!kHasOwnDeviceMemory) {
      if (!detail::testingSwitches().separateMirrors) return host_;
    }
    return device_;
  }

  void upload(const ExecSpace& exec) { toDevice(exec, host(), device()); }
  void download(const ExecSpace& exec) { toHost(exec, device(), host()); }

 private:
  Data<MirrorSpace> host_;
  Data<DeviceSpace> device_;
};

/// The buffers of one frame on its way through the pipeline. They are reused for later frames.
struct Slot {
  /// On a GPU, an instance of this slot's own, so that its copies and kernels overlap with those of other slots.
  ExecSpace exec = newInstance();
  Mirrored<Frame> frame;
  Mirrored<CompressedFrame> columns;
  Mirrored<Bytes> coded;
  HostFrame original;              ///< What `verify` compares with.
  CompressedFrameInfo stored;      ///< How the frame lies in a compressed input.
  std::vector<std::uint8_t> kept;  ///< What the filters left of a frame that has columns of the user's own.
  /// The columns are O2's, and get their digest from their first decoding.
  bool lacksDigest = false;
  detail::ctf::CtfFrame ctf;  ///< The entry of a CTF file that they are from; or the payloads that they give again.
  detail::ctf::Recipe recipe;
  std::shared_ptr<const OpenPart> part;  ///< If set, the frame is only copied from there.
  FrameResult result;

  /// On a CPU a copy is over when its call returns, and a fence would only wait for another slot's kernel.
  void waitForCopies() {
    if constexpr (kHasOwnDeviceMemory) timed(result.seconds.transform, [&] { exec.fence("tpczip::slot::copied"); });
  }

 private:
  static ExecSpace newInstance() {
    if constexpr (kHasOwnDeviceMemory) return Kokkos::Experimental::partition_space(ExecSpace(), 1)[0];
    return {};
  }
};

}  // namespace tpczip::jobs
