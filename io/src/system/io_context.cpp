#include "tpczip/internal/io_context.hpp"

#include <algorithm>

namespace tpczip::detail {
namespace {

std::string lineAbout(const std::string& path, const std::string& place, const std::string& message) {
  return printable(path + ": " + (place.empty() ? "" : place + ": ") + message);
}

}  // namespace

IoContext::IoContext(const std::filesystem::path& path, IoOptions options)
    : path_(path.string()), options_(std::move(options)) {
  options_.threads = std::max(options_.threads, 1U);
  if (options_.deflateLevel < 0 || options_.deflateLevel > 9) {
    throw Error(ErrorKind::badArgument,
                "the deflate level " + std::to_string(options_.deflateLevel) + " is not 0 to 9");
  }
}

Readers IoContext::readers(const std::string& origin) const {
  std::vector<std::filesystem::path> files = options_.madeFrom;
  if (!origin.empty()) files.emplace_back(origin);
  return Readers::of(files);
}

void IoContext::poll() const {
  if (options_.cancelled && options_.cancelled()) throw Cancelled();
}

// HDF5 allows it, but it is also what a writer that died leaves behind.
void IoContext::checkMayFill() const {
  if (options_.fillUnwritten) return;
  failFile("has entries that were never written; the job's key fill_unwritten takes its fill value for them");
}

void IoContext::warn(const std::string& place, const std::string& message) {
  if (!options_.warn || !warned_.insert(message).second) return;
  options_.warn(lineAbout(path_, place, message));
}

void IoContext::noteLoss(const std::string& place, const std::string& message) {
  if (options_.dropUnplaced) return warn(place, message);
  placeOfLoss_.try_emplace(message, place);
}

void IoContext::settleLosses(bool outputStandsIn) {
  if (!outputStandsIn) {
    for (const auto& [message, place] : std::exchange(placeOfLoss_, {})) warn(place, message);
  }
  if (placeOfLoss_.empty()) return;
  const auto& [message, place] = *placeOfLoss_.begin();
  const std::size_t more = placeOfLoss_.size() - 1;
  failFile(lineAbout(path_, place, message) + ". To go on without it" +
           (more == 0 ? "" : " and " + std::to_string(more) + " more, each named in a warning") +
           ", add --drop-unplaced (the job's key drop_unplaced)");
}

}  // namespace tpczip::detail
