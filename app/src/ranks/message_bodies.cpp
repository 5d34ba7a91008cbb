#include "ranks/message_bodies.hpp"

#include <nlohmann/json.hpp>

#include "config/job_json.hpp"
#include "machine/memory.hpp"
#include "plan/plan.hpp"
#include "ranks/node_share.hpp"
#include "report/results.hpp"
#include "tpczip/file_survey.hpp"
#include "worker/work.hpp"

/// Not every release of the library has this.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
  // NOLINTEND(readability-identifier-naming)
};

template <>
struct nlohmann::adl_serializer<tpczip::config::Job> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json& to, const tpczip::config::Job& from) { to = tpczip::config::packJob(from); }
  static void from_json(const json& from, tpczip::config::Job& to) {
    to = tpczip::config::unpackJob(from.get<std::string>());
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace tpczip {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Witnesses, nWitnesses, nOffCentre, nControlWitnesses, nControlOffCentre)

}  // namespace tpczip

namespace tpczip::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileSurvey, linked, hasAllLinks, frames, isCompressed, holdsCtfFile, ctfName,
                                   isDictionary, sourceSize, sourceHash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, id, freeBytes)

}  // namespace tpczip::detail

namespace tpczip::jobs {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeShare, cpus, threads, ranksOnNode, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryLimit, bytes, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankDevice, host, gpu, seat, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkOrder, job, kokkosFlags, isLaunched, seat)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, path, frames, inputStamp, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedFile, index, input, output, original, outputIsNamed, inputBytes, step, part,
                                   isSuspect, fatalFrames, o2Variant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterCounts, input, attached, unattached, rejected, filtered, lost, clamped,
                                   cappedValues)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageSeconds, read, transform, coding, verify, write, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameResult, name, digest, truncation, clusters, foundTracks, o2Variant, witnesses,
                                   seconds, rank, queue)

// Each frame goes in as bytes of its own: as a tree of JSON values it would take kilobytes.
// NOLINTBEGIN(readability-identifier-naming)
void to_json(nlohmann::json& to, const std::vector<FrameResult>& frames) {
  to = nlohmann::json::array();
  for (const FrameResult& frame : frames) to.push_back(pack(frame));
}

void from_json(const nlohmann::json& from, std::vector<FrameResult>& frames) {
  frames.reserve(from.size());
  for (const nlohmann::json& frame : from) frames.push_back(unpack<FrameResult>(frame.get<std::string>()));
}
// NOLINTEND(readability-identifier-naming)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileResult, index, step, part, o2Variant, status, errors, exitStatus, bytes,
                                   verified, verifiedWhenWritten, rank, nFrames, memoryBytes, overlapMemoryBytes,
                                   warnings, frames, missingFrames, notKept, parts)

template <class Body>
std::string pack(const Body& body) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(body), bytes);
  return bytes;
}

template <class Body>
Body unpack(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Body>();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TPCZIP_MESSAGE_BODY(Body)         \
  template std::string pack(const Body&); \
  template Body unpack<Body>(const std::string&);
// NOLINTEND(bugprone-macro-parentheses)
TPCZIP_MESSAGE_BODY(FileSurvey)
TPCZIP_MESSAGE_BODY(WorkOrder)
TPCZIP_MESSAGE_BODY(NodeShare)
TPCZIP_MESSAGE_BODY(MemoryLimit)
TPCZIP_MESSAGE_BODY(RankDevice)
TPCZIP_MESSAGE_BODY(PlannedFile)
TPCZIP_MESSAGE_BODY(FileResult)
#undef TPCZIP_MESSAGE_BODY

}  // namespace tpczip::jobs
