#include "tasks/memory_need.hpp"

#include <algorithm>

#include "report/text.hpp"
#include "tasks/recoding_step.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::jobs {
namespace {

bool findsTracks(const config::Job& job) {
  if (!job.compression.trackModel) return false;
  if (job.task != config::Task::tune || !job.tune.findTracks) return job.compression.findTracks;
  return std::count(job.tune.findTracks->begin(), job.tune.findTracks->end(), true) != 0;
}

}  // namespace

MemoryNeed needToHold(const ClusterFrameInfo& info) {
  const std::uint64_t bytes = detail::frameBytes(info.shape);
  return {bytes + info.scratchBytes, bytes, info.shape.clusters};
}

MemoryNeed needToCompress(const config::Job& job, const ClusterFrameInfo& info) {
  const std::uint64_t columns = detail::columnBytes({.nUnattachedClusters = info.shape.clusters});
  const std::uint64_t slot = detail::frameBytes(info.shape) + columns * (writesAns(job) ? 2 : 1);
  const detail::Usage usage{.kernels = job.execution.kernels,
                            .encodesAns = writesAns(job) || job.task == config::Task::tune,
                            .findsTracks = findsTracks(job)};
  return {detail::compressionBytes(info.shape, usage) + info.scratchBytes, slot, info.shape.clusters};
}

MemoryNeed needToDecompress(const config::Job& job, const CompressedFrameInfo& info, bool withTracks) {
  const FrameHeader& header = info.header;
  const FrameShape shape{header.nStoredClusters(), header.nTracks, withTracks ? header.nAttachedClusters : 0,
                         withTracks};
  const std::uint64_t columns = detail::columnBytes(header);
  const detail::Usage usage{
      job.execution.kernels,     writesAns(job), info.ansBytes, withTracks, job.decompression.filters.any(), 0,
      job.compression.findTracks};
  const std::uint64_t recoding = wouldRecode(job, header) ? detail::recodingBytes(header) : 0;
  return {detail::decompressionBytes(header, usage) + recoding + info.scratchBytes,
          detail::frameBytes(shape) + columns + recoding + (writesAns(job) ? columns : info.ansBytes),
          header.nStoredClusters()};
}

void checkFits(const MemoryNeed& need, const MemoryLimit& limit, const std::string& place) {
  if (need.total <= limit.bytes) return;
  throw Error(ErrorKind::limit, place + ": needs " + bytesText(need.total) + " of memory, over the limit of " +
                                    bytesText(limit.bytes) + " (" + limit.origin + ")");
}

}  // namespace tpczip::jobs
