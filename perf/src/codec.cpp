#include <array>

#include "frames.hpp"
#include "pipeline.hpp"
#include "suite.hpp"
#include "tpczip/refit.hpp"

namespace tpczip::perf {
namespace {

/// From host memory to host memory.
struct Direction {
  std::string name;
  Pipeline::Steps steps;
  Pipeline::Steps before;  ///< Make what the steps read.
  TrackModel model = TrackModel::helix;
};

std::vector<Direction> directions() {
  using P = Pipeline;
  const P::Steps toColumns{&P::clustersIn, &P::toColumns, &P::columnsOut};
  const P::Steps fromColumns{&P::columnsIn, &P::fromColumns, &P::clustersOut};
  const P::Steps toAns{&P::clustersIn, &P::toColumns, &P::encode, &P::ansOut};
  return {{"compress", toColumns, {}},
          {"decompress", fromColumns, toColumns},
          {"compress_ans", toAns, {}},
          {"decompress_ans", {&P::ansIn, &P::decode, &P::fromDecoded, &P::clustersOut}, toAns},
          {"compress_o2", toColumns, {}, TrackModel::o2},
          {"decompress_o2", fromColumns, toColumns, TrackModel::o2}};
}

Work directionWork(const std::shared_ptr<Pipeline>& pipeline, const Direction& direction, int threads) {
  const ExecSpace exec = withThreads(threads);
  pipeline->model = direction.model;
  pipeline->take(exec, direction.before);
  pipeline->workspace.takeSeconds();
  return {pipeline->clusters.time.size(), [=](Counters& counters) {
            pipeline->take(exec, direction.steps);
            for (const auto& [kernel, seconds] : pipeline->workspace.takeSeconds()) {
              counters["stage:" + kernel] += seconds;
            }
          }};
}

void addDirections(const Suite& suite, const std::string& part, const std::string& frame,
                   const std::function<Pipeline()>& make, const std::vector<int>& threadCounts) {
  // Cases are interleaved, so each model needs columns of its own.
  const std::array pipelines{lazily(make), lazily(make)};
  for (const Direction& direction : directions()) {
    const bool isO2 = direction.model == TrackModel::o2;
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

/// Of the tracks as they are decoded.
Work refitWork(const HostFrame& frame, Kernels kernels) {
  const ExecSpace exec = withThreads(1);
  Pipeline pipeline(frame, kernels);
  pipeline.take(exec, {&Pipeline::clustersIn, &Pipeline::toColumns});
  DeviceFrame decoded;
  decompress(exec, pipeline.columns, {.withTracks = true, .filters = {}}, pipeline.workspace, decoded);
  return {frame.time.size(),
          [=, workspace = std::make_shared<Workspace>(kernels), fits = std::make_shared<DeviceView<TrackFit>>()](
              Counters& /*counters*/) { refitTracks(exec, decoded, {}, *workspace, *fits); }};
}

}  // namespace

void addCodec(const Suite& suite) {
  addRepeatedFrames(suite, "codec", false, suite.options().threads);
  for (const std::uint64_t copies : suite.options().copies) {
    suite.add("codec/refit/" + copiesName(copies) + onThreads(1),
              [&suite, copies] { return refitWork(repeated(suite.base(), copies), suite.options().kernels); });
  }
}

void addStages(const Suite& suite) { addRepeatedFrames(suite, "stages", true, {1}); }

void addSizes(const Suite& suite) {
  for (const std::uint64_t size : suite.options().sizes) {
    const auto make = [&suite, size] { return Pipeline(frameOfAbout(suite.base(), size), suite.options().kernels); };
    addDirections(suite, "sizes", std::to_string(size), make, {1});
  }
}

}  // namespace tpczip::perf
