#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tpczip/jobs/packing.hpp"

// All that the processes of a job tell each other. Each rank talks to its own worker, and to rank 0 with the ledger.
namespace tpczip::app {

/// The first that a worker learns. One that is forked has it already.
struct WorkOrder {
  config::Job job;
  std::vector<std::string> kokkosFlags;
  bool isLaunched = false;         ///< As one of several.
  std::optional<unsigned> seat{};  ///< The GPU of the worker that this one replaces, if that chose its own.
};
TPCZIP_PACKED_MEMBERS(WorkOrder, job, kokkosFlags, isLaunched, seat)

/// The answer is a FileSurvey.
struct SurveyRequest {
  config::Path file;
};
TPCZIP_PACKED_MEMBERS(SurveyRequest, file)

/// Has the worker start Kokkos. It then waits for its MemoryLimit, which depends on the ranks that share its GPU.
struct Start {
  jobs::NodeShare share;
};
TPCZIP_PACKED_MEMBERS(Start, share)

struct Started {
  jobs::RankDevice device;
  std::optional<unsigned> seat;  ///< The number of the GPU, if the worker chose it.
};
TPCZIP_PACKED_MEMBERS(Started, device, seat)

struct FileRequest {
  jobs::Demand demand = jobs::Demand::idle;
};
/// Only for a worker that wants to read ahead: it will ask again.
struct NoFileYet {};
/// Only for an idle worker: no file is left.
struct Dismissal {};
using Answer = std::variant<jobs::PlannedFile, NoFileYet, Dismissal>;

struct Warning {
  std::string text;
};
TPCZIP_PACKED_MEMBERS(Warning, text)

/// Why a process cannot go on.
struct Failure {
  ErrorKind kind = ErrorKind::io;
  std::string text;

  static Failure of(const Error& error) { return {error.kind(), error.what()}; }
};
TPCZIP_PACKED_MEMBERS(Failure, kind, text)

/// A worker sends this and the next only for a suspect file.
struct EntersFrame {
  std::string name;
};
TPCZIP_PACKED_MEMBERS(EntersFrame, name)
struct LeavesFrame {};

/// The rank's worker has been dismissed, and has ended.
struct Leaving {};
/// The job must end at once. The sender's worker has ended, and has left no temporary.
struct Stopping {
  int exitStatus = 0;
};
/// All ranks have left or stopped, so each may exit.
struct Finished {
  int exitStatus = 0;
};

using ToWorker = std::variant<WorkOrder, SurveyRequest, Start, jobs::MemoryLimit, Answer>;
using FromWorker = std::variant<FileSurvey, Started, FileRequest, jobs::FileProgress, jobs::FileResult, Warning,
                                Failure, EntersFrame, LeavesFrame>;
using ToLedger = std::variant<FileRequest, jobs::FileProgress, jobs::FileResult, Leaving, Stopping>;
using FromLedger = std::variant<Answer, Stopping, Finished>;
using BetweenRanks = std::variant<ToLedger, FromLedger>;

/// For std::visit: a function for each kind of message.
template <class... Functions>
struct Cases : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Cases(Functions...) -> Cases<Functions...>;

}  // namespace tpczip::app
