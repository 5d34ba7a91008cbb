// The directions with their data already on the device, so that a GPU shows its kernels and not its bus.

#include <algorithm>
#include <limits>

#include "cuda_peers.hpp"
#include "frames.hpp"
#include "pipeline.hpp"
#include "stage_bytes.hpp"
#include "streams.hpp"
#include "suite.hpp"

namespace tpczip::perf {
namespace {

using Steps = Pipeline::Steps;

Pipeline filledPipeline(HostFrame frame, Kernels kernels) {
  Pipeline pipeline(std::move(frame), kernels);
  pipeline.take(
      {}, {&Pipeline::clustersIn, &Pipeline::toColumns, &Pipeline::encode, &Pipeline::ansOut, &Pipeline::fromColumns});
  return pipeline;
}

Work stepsWork(const std::shared_ptr<Pipeline>& pipeline, const Steps& steps) {
  return {pipeline->clusters.time.size(), [=](Counters& counters) {
            pipeline->take({}, steps);
            if (steps.back() == &Pipeline::encode)
              counters["bytes"] += static_cast<double>(pipeline->coded.view.size());
          }};
}

/// The fastest of a few copies within the device that read and write `bytes` in all.
double secondsToCopy(const Streams& streams, double bytes) {
  const ExecSpace exec;
  const auto part = Kokkos::make_pair(std::size_t{0}, static_cast<std::size_t>(bytes / 2));
  double fastest = std::numeric_limits<double>::max();
  for (int copy = 0; copy < 5; ++copy) {
    const Kokkos::Timer timer;
    Kokkos::deep_copy(exec, Kokkos::subview(streams.to.view, part), Kokkos::subview(streams.from.view, part));
    exec.fence();
    fastest = std::min(fastest, timer.seconds());
  }
  return fastest;
}

/// Counts each stage's time, and that of a copy of its bytes.
Work stagesWork(const std::shared_ptr<Pipeline>& pipeline, const Steps& steps, const Counters& bytes) {
  const double most = std::ranges::max_element(bytes, {}, &Counters::value_type::second)->second;
  const Streams streams(static_cast<std::uint64_t>(most / 2 / sizeof(std::uint32_t)) + 1);
  Counters copies;
  for (const auto& [stage, own] : bytes) copies[stage] = secondsToCopy(streams, own);
  return {pipeline->clusters.time.size(), [=](Counters& counters) {
            // The other cases share this workspace, and must not pay for the fences.
            pipeline->workspace.enableTiming();
            pipeline->take({}, steps);
            pipeline->workspace.enableTiming(false);
            for (const auto& [stage, seconds] : pipeline->workspace.takeSeconds()) {
              counters["stage:" + stage] += seconds;
              counters["copy:" + stage] += copies.at(stage);
            }
          }};
}

}  // namespace

void addDevice(const Suite& suite) {
  const Steps toAns{&Pipeline::toColumns, &Pipeline::encode};
  const Steps fromAns{&Pipeline::decode, &Pipeline::fromDecoded};
  const std::vector<std::pair<std::string, Steps>> cases{{"compress", {&Pipeline::toColumns}},
                                                         {"decompress", {&Pipeline::fromColumns}},
                                                         {"compress_ans", toAns},
                                                         {"decompress_ans", fromAns},
                                                         {"encode", {&Pipeline::encode}},
                                                         {"decode", {&Pipeline::decode}},
                                                         {"copy_clusters_in", {&Pipeline::clustersIn}},
                                                         {"copy_ans_out", {&Pipeline::ansOut}},
                                                         {"copy_ans_in", {&Pipeline::ansIn}},
                                                         {"copy_clusters_out", {&Pipeline::clustersOut}}};
  for (const std::uint64_t size : suite.options().sizes) {
    const auto pipeline =
        lazily([&suite, size] { return filledPipeline(frameOfAbout(suite.base(), size), suite.options().kernels); });
    const auto name = [size](const std::string& what) { return "device/" + what + "/" + std::to_string(size); };
    for (const auto& each : cases) suite.add(name(each.first), [=] { return stepsWork(pipeline(), each.second); });
    suite.add(name("compress_ans_stages"), [=] { return stagesWork(pipeline(), toAns, bytesToAns(*pipeline())); });
    suite.add(name("decompress_ans_stages"),
              [=] { return stagesWork(pipeline(), fromAns, bytesFromAns(*pipeline())); });
#ifdef TPCZIP_WITH_NVCOMP
    suite.add(name("nvcomp_encode"), [=] { return nvcompWork(pipeline(), false); });
    suite.add(name("nvcomp_decode"), [=] { return nvcompWork(pipeline(), true); });
#endif
  }
}

}  // namespace tpczip::perf
