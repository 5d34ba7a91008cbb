#pragma once

#include <bit>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tpczip/internal/printable.hpp"
#include "tpczip/internal/readers.hpp"
#include "tpczip/io.hpp"

namespace tpczip::detail {

static_assert(std::endian::native == std::endian::little, "Files are read and written as they lie in memory.");

[[noreturn]] inline void failFile(const std::string& message) { throw Error(ErrorKind::badData, message); }

/// Calls `work`, and names `place` first in any Error from it.
template <class Work>
decltype(auto) within(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.within(printable(place));
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::limit, "out of memory").within(printable(place));
  }
}

/// Memory that is not initialised, so that pages which are never used cost nothing.
template <class T>
using Buffer = std::unique_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays)

template <class T>
Buffer<T> makeBuffer(std::size_t size) {
  return Buffer<T>(new T[size]);
}

/// What the work on one file shares.
class IoContext {
 public:
  IoContext(const std::filesystem::path& path, IoOptions options);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] unsigned threads() const { return options_.threads; }
  [[nodiscard]] int deflateLevel() const { return options_.deflateLevel; }
  [[nodiscard]] const std::vector<std::string>& notPerCluster() const { return options_.notPerCluster; }
  /// For a column with entries that were never written. Throws unless the caller has asked for the fill value.
  void checkMayFill() const;

  /// Of an output that is also made from `origin`, if that is given.
  [[nodiscard]] Readers readers(const std::string& origin = {}) const;

  /// Throws Cancelled if the caller asks for it.
  void poll() const;
  /// Gives each `message` once a file, at the first place where it applies.
  void warn(const std::string& place, const std::string& message);
  /// For what no output has a place for. It is a warning at once if the caller drops such things, and else waits for
  /// `settleLosses`. It never throws, or a salvage would take it for damage.
  void noteLoss(const std::string& place, const std::string& message);
  /// Throws for the losses that wait if an output is to stand in for this file, and else warns of them.
  void settleLosses(bool outputStandsIn);

  template <class Work>
  void timeAsCoding(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    codingSeconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  double takeCodingSeconds() { return std::exchange(codingSeconds_, 0); }

 private:
  std::string path_;
  IoOptions options_;
  std::set<std::string> warned_;
  std::map<std::string, std::string> placeOfLoss_;  ///< The first place of each loss that waits.
  double codingSeconds_ = 0;
};

}  // namespace tpczip::detail
