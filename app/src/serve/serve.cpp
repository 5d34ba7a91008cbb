#include "serve/serve.hpp"

#include <poll.h>
#include <unistd.h>

#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/environment.hpp"
#include "serve/frame_requests.hpp"
#include "serve/open_files.hpp"
#include "serve/refit_request.hpp"
#include "tpczip/config/job_reader.hpp"
#include "tpczip/jobs/machine.hpp"
#include "tpczip/jobs/plan.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::app {
namespace {

constexpr int kIdleMilliseconds = 1000;

/// By the rules for a path in a job.
std::filesystem::path resolvedPath(const std::string& typed) {
  config::Job job;
  config::applyFlag("path", "output", {typed}, job);
  return std::filesystem::absolute(*job.output);
}

/// As `tpczip decompress` would find them.
std::vector<std::filesystem::path> filesMatching(const nlohmann::json& asked) {
  config::Job job;
  job.task = config::Task::decompress;
  for (const auto& [keyword, key] : {std::pair("files", "input"), {"dictionary", "o2.dictionary"}}) {
    std::vector<std::string> typed;
    for (const nlohmann::json& name : asked.at(keyword)) typed.push_back(nameFromJson(name));
    if (!typed.empty()) config::applyFlag(keyword, key, typed, job);
  }
  return jobs::inputsOf(job);
}

nlohmann::json pathsToJson(const std::vector<std::filesystem::path>& paths) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& path : paths) list.push_back(nameToJson(path.native()));
  return list;
}

/// It starts with the first request that needs it, so that a Python which only runs jobs keeps no GPU.
struct Library {
  jobs::NodeShare share = jobs::shareNode({jobs::Placement::ofThisProcess()}, 0, threadsInEnvironment());
  BackEnd backEnd{share.threads, {}, false, std::nullopt};
  OpenFiles files{share.threads, jobs::findDevice(share, std::nullopt).memory};
};

void answerRequest(Parcel& request, std::unique_ptr<Library>& library, Parcel& reply) {
  const auto started = [&]() -> Library& { return *(library ? library : library = std::make_unique<Library>()); };
  const nlohmann::json& asked = request.body;
  const auto call = asked.at("call").get<std::string>();
  // Relative paths start there, and HDF5 looks there for linked files. That folder may have been removed.
  std::error_code gone;
  if (asked.contains("folder")) std::filesystem::current_path(nameFromJson(asked["folder"]), gone);
  if (call == "close") {
    if (library) library->files.close(asked.at("id"));
  } else if (call == "resolve") {
    reply.body["path"] = nameToJson(resolvedPath(nameFromJson(asked.at("path"))).native());
  } else if (call == "linked") {
    const FileSurvey survey = surveyFile(nameFromJson(asked.at("path")));
    reply.body = {{"areAll", survey.hasAllLinks}, {"paths", pathsToJson(survey.linked)}};
  } else if (call == "watched") {
    reply.body["paths"] = pathsToJson(filesToWatch(nameFromJson(asked.at("path"))));
  } else if (call == "matching") {
    reply.body["paths"] = pathsToJson(filesMatching(asked));
  } else if (call == "write") {
    writeRequestedFrame(request, started().share.threads, reply);
  } else if (call == "refit") {
    started();
    refitRequestedTracks(request, reply);
  } else {
    OpenFiles& files = started().files;
    readRequestedPart(asked, files.readerFor(asked.at("file"), std::move(request.descriptors.at(0))), reply);
    for (const std::string& text : files.warnings()) reply.body["warnings"].push_back(nameToJson(text));
  }
}

/// Gives false once the package has gone.
bool serveNextRequest(std::unique_ptr<Library>& library) {
  const std::unique_ptr<Parcel> request = Parcel::receive(STDIN_FILENO);
  if (!request) return false;
  Parcel reply;
  try {
    answerRequest(*request, library, reply);
  } catch (...) {
    reply.body = {{"error", nameToJson(jobs::currentError().what())}};
    reply.descriptors.clear();
  }
  reply.send(STDIN_FILENO);
  return true;
}

}  // namespace

int servePython() {
  allowAllDescriptors();
  std::unique_ptr<Library> library;
  while (serveNextRequest(library)) {
    pollfd next{STDIN_FILENO, POLLIN, 0};
    if (library && poll(&next, 1, kIdleMilliseconds) == 0) library->files.releaseMemory();
  }
  return kExitDone;
}

}  // namespace tpczip::app
