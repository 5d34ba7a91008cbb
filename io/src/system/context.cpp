#include "system/context.hpp"

#include <algorithm>

namespace tpczip::detail {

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
  options_.warn(printable(path_ + ": " + (place.empty() ? "" : place + ": ") + message));
}

}  // namespace tpczip::detail
