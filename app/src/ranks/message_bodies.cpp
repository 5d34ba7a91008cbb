#include "ranks/message_bodies.hpp"

#include <nlohmann/json.hpp>

namespace tpczip::app {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedFile, index, input, output, original, outputIsNamed, inputBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterCounts, input, attached, unattached, rejected, filtered, lost, clamped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageSeconds, read, transform, coding, verify, write, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameResult, name, digest, truncation, clusters, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileResult, index, status, error, exitStatus, bytes, verified, rank, nFrames,
                                   memoryBytes, overlapMemoryBytes, warnings, frames)

namespace {

std::string asCbor(const nlohmann::json& value) {
  std::string body;
  nlohmann::json::to_cbor(value, body);
  return body;
}

}  // namespace

std::string packFile(const std::optional<PlannedFile>& file) { return file ? asCbor(*file) : ""; }

std::optional<PlannedFile> unpackFile(const std::string& body) {
  if (body.empty()) return std::nullopt;
  return nlohmann::json::from_cbor(body).get<PlannedFile>();
}

std::string packResult(const FileResult& result) { return asCbor(result); }

FileResult unpackResult(const std::string& body) { return nlohmann::json::from_cbor(body).get<FileResult>(); }

}  // namespace tpczip::app
