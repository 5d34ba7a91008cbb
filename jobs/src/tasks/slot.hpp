#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "report/results.hpp"
#include "tpczip/frame_data.hpp"
#include "tpczip/internal/recoding.hpp"
#include "tpczip/internal/testing_switches.hpp"
#include "tpczip/io.hpp"
#include "tpczip/mirror.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::jobs {

struct OpenPart;

inline constexpr bool kHasOwnDeviceMemory = !std::is_same_v<DeviceSpace, MirrorSpace>;

/// Something on the host and its twin on the device.
template <template <class> class Data>
class Mirrored {
 public:
  explicit Mirrored(Data<MirrorSpace>& host) : host_(host) {}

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
  void release() {
    host_ = {};
    device_ = {};
  }

 private:
  Data<MirrorSpace>& host_;
  Data<DeviceSpace> device_;
};

/// The buffers of one frame on its way through the pipeline. They are reused for later frames.
struct Slot {
  Slot() = default;
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() = default;

  /// On a GPU, an instance of this slot's own, so that its copies and kernels overlap with those of other slots.
  /// On a CPU the pipeline gives it that of the frame's queue.
  ExecSpace exec = newInstance();
  FrameData host{{}, exec};  ///< What the source fills and the sinks take.
  Mirrored<Frame> frame{host.clusters};
  Mirrored<CompressedFrame> columns{host.columns};
  Mirrored<Bytes> coded{host.coded};
  std::vector<std::uint8_t> kept;         ///< What the filters left of a frame that has columns of the user's own.
  std::vector<std::uint32_t> keptTracks;  ///< The stored indices of those that a selection left.
  std::shared_ptr<OpenPart> part;         ///< If set, the frame is only copied from there.
  bool needsVariant = false;  ///< The variant of O2's model is chosen when this frame, its file's only one, is decoded.
  detail::Recoding recoding;
  bool mayRecode = false;  ///< `recoding` has surveyed this frame, and its clusters are beyond doubt.
  FrameResult result;
  /// Whether the thread that codes the frame also unpacks and packs it. That holds its stored bytes meanwhile.
  bool packsWithKernels = false;
  Unpacking finishReading;  ///< What `readFrame` has left to that thread.

  /// Smaller frames keep their pages for the next, which is faster.
  [[nodiscard]] bool savesMemory() const {
    const auto& clusters = result.clusters;
    return std::max(clusters.input, clusters.attached + clusters.unattached) >= std::uint64_t{1} << 25 ||
           detail::testingSwitches().separateMirrors;
  }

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
