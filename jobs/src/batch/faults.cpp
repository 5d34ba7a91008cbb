#include <new>
#include <stdexcept>

#include "report/results.hpp"
#include "tasks/file_task.hpp"
#include "tpczip/internal/pending_file.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::jobs {

Error currentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::limit, "out of memory"};
  } catch (const std::logic_error& error) {
    return {ErrorKind::badData, std::string("internal error: ") + error.what()};
  } catch (const std::exception& error) {
    return {ErrorKind::io, error.what()};
  }
}

void abandonOutputs() noexcept { detail::abandonPendingFiles(); }

void clearAfterCrash(const PlannedFile& file) {
  if (!file.output.empty()) detail::removeLeftovers(file.output.parent_path());
}

FileResult resultOfCrash(const PlannedFile& file, const std::optional<std::string>& frame, const std::string& cause,
                         unsigned rank) {
  FileResult result = resultFor(file, rank);
  result.status = FileStatus::failed;
  result.errors = {(frame ? placeOf(file.name(), *frame) : file.name()) + ": " + cause};
  return result;
}

}  // namespace tpczip::jobs
