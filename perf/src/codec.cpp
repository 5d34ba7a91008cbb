#include "tpczip/codec.hpp"

#include <array>

#include "frames.hpp"
#include "suite.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::perf {
namespace {

/// A frame in each of its forms, with the buffers of the steps between them. The steps go from host memory to host
/// memory; on a CPU the mirrors cost nothing.
struct Pipeline {
  HostFrame clusters;
  Workspace workspace;
  DeviceFrame input;
  DeviceCompressedFrame columns;
  HostCompressedFrame hostColumns;
  Bytes<DeviceSpace> coded;
  Bytes<MirrorSpace> hostCoded;
  DeviceCompressedFrame decodedColumns;
  DeviceFrame output;
  HostFrame hostOutput;

  Pipeline(HostFrame frame, Kernels kernels) : clusters(std::move(frame)), workspace(kernels) {}

  void compressOnDevice(const ExecSpace& exec, TrackModel model = TrackModel::helix) {
    toDevice(exec, clusters, input);
    compress(exec, input, {.model = model}, workspace, columns);
  }
  void decompressToHost(const ExecSpace& exec, const DeviceCompressedFrame& from) {
    decompress(exec, from, {}, workspace, output);
    toHost(exec, output, hostOutput);
  }

  void toColumns(const ExecSpace& exec) {
    compressOnDevice(exec);
    toHost(exec, columns, hostColumns);
  }
  void toO2Columns(const ExecSpace& exec) {
    compressOnDevice(exec, TrackModel::o2);
    toHost(exec, columns, hostColumns);
  }
  void fromColumns(const ExecSpace& exec) {
    toDevice(exec, hostColumns, columns);
    decompressToHost(exec, columns);
  }
  void toAns(const ExecSpace& exec) {
    compressOnDevice(exec);
    encodeAns(exec, columns, workspace, coded);
    toHost(exec, coded, hostCoded);
  }
  void fromAns(const ExecSpace& exec) {
    toDevice(exec, hostCoded, coded);
    decodeAns(exec, columns.header, coded.view, workspace, decodedColumns);
    decompressToHost(exec, decodedColumns);
  }
};

struct Direction {
  const char* name;
  void (Pipeline::*step)(const ExecSpace&);
  void (Pipeline::*before)(const ExecSpace&);  ///< Makes what the step reads, if anything has to.
};

constexpr std::array<Direction, 6> kDirections{{{"compress", &Pipeline::toColumns, nullptr},
                                                {"decompress", &Pipeline::fromColumns, &Pipeline::toColumns},
                                                {"compress_ans", &Pipeline::toAns, nullptr},
                                                {"decompress_ans", &Pipeline::fromAns, &Pipeline::toAns},
                                                {"compress_o2", &Pipeline::toO2Columns, nullptr},
                                                {"decompress_o2", &Pipeline::fromColumns, &Pipeline::toO2Columns}}};

Work directionWork(const std::shared_ptr<Pipeline>& pipeline, const Direction& direction, int threads) {
  const ExecSpace exec = withThreads(threads);
  if (direction.before != nullptr) std::invoke(direction.before, *pipeline, exec);
  exec.fence();
  pipeline->workspace.takeSeconds();
  return {pipeline->clusters.time.size(), [=](Counters& counters) {
            std::invoke(direction.step, *pipeline, exec);
            exec.fence();
            for (const auto& [kernel, seconds] : pipeline->workspace.takeSeconds()) {
              counters["stage:" + kernel] += seconds;
            }
          }};
}

void addDirections(const Suite& suite, const std::string& part, const std::string& frame,
                   const std::function<Pipeline()>& make, const std::vector<int>& threadCounts) {
  // Cases are interleaved, so each model needs columns of its own.
  const std::array pipelines{lazily(make), lazily(make)};
  for (const Direction& direction : kDirections) {
    const bool isO2 = std::string_view(direction.name).ends_with("_o2");
    if (part == "sizes" && isO2) continue;
    const auto& pipeline = pipelines[isO2 ? 1 : 0];
    for (const int threads : threadCounts) {
      std::string name = part;
      name.append("/").append(direction.name).append("/").append(frame).append(onThreads(threads));
      suite.add(name, [=] { return directionWork(pipeline(), direction, threads); });
    }
  }
}

void addRepeatedFrames(const Suite& suite, const std::string& part, bool timeStages, const std::vector<int>& threads) {
  for (const std::uint64_t copies : suite.options().copies) {
    const auto make = [&suite, copies, timeStages] {
      Pipeline pipeline(repeated(suite.base(), copies), suite.options().kernels);
      if (timeStages) pipeline.workspace.enableTiming();
      return pipeline;
    };
    addDirections(suite, part, copiesName(copies), make, threads);
  }
}

}  // namespace

void addCodec(const Suite& suite) { addRepeatedFrames(suite, "codec", false, suite.options().threads); }

void addStages(const Suite& suite) { addRepeatedFrames(suite, "stages", true, {1}); }

void addSizes(const Suite& suite) {
  for (const std::uint64_t size : suite.options().sizes) {
    const auto make = [&suite, size] { return Pipeline(frameOfAbout(suite.base(), size), suite.options().kernels); };
    addDirections(suite, "sizes", std::to_string(size), make, {1});
  }
}

}  // namespace tpczip::perf
