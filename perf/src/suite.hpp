#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "tpczip/frame.hpp"

namespace tpczip::perf {

/// What scripts/perf asks of one run of this program.
struct Options {
  std::string input;                   ///< The base frame is the first of this file, or simulated if this is empty.
  std::uint64_t clusters = 2'000'000;  ///< Of a simulated base frame.
  std::string ctf;                     ///< A CTF file to time, if not empty.
  std::vector<std::uint64_t> copies{1};
  std::vector<std::uint64_t> sizes;
  std::vector<int> threads{1};
  std::uint64_t streamLength = std::uint64_t{1} << 26;  ///< The u32 that the scans and memcpy go through.
  Kernels kernels = Kernels::automatic;
  std::map<std::string, std::string> commands;  ///< Shell lines by name.
  std::string plant;                            ///< Cases whose name has this in it are made 30% slower.
};

using Counters = std::map<std::string, double>;

/// One thing to time.
struct Work {
  std::uint64_t items;
  /// Does it once and waits for it. It may add to counters, which are averaged over the runs.
  std::function<void(Counters&)> run;
};

/// Registers cases with Google Benchmark, and holds the frame that they share.
class Suite {
 public:
  explicit Suite(Options options);
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;
  ~Suite();

  /// `prepare` is called only if the case is selected. Its work runs once untimed, so that buffers are in place.
  void add(const std::string& name, std::function<Work()> prepare) const;

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const HostFrame& base() const { return base_; }

 private:
  Options options_;
  HostFrame base_;
};

/// Makes a value at the first call, and gives that same one to every copy of the function that is returned.
template <class Make>
auto lazily(const Make& make) {
  using Value = std::invoke_result_t<Make>;
  return [make, slot = std::make_shared<std::shared_ptr<Value>>()] {
    if (!*slot) *slot = std::make_shared<Value>(make());
    return *slot;
  };
}

/// An instance with that many threads, so that thread counts can be interleaved in one process. A GPU ignores it.
template <class Space = ExecSpace>
Space withThreads([[maybe_unused]] int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  if constexpr (std::is_same_v<Space, Kokkos::OpenMP>) {
    return Space(threads);
  } else
#endif
  {
    return Space();
  }
}

inline std::string copiesName(std::uint64_t copies) { return std::string("x").append(std::to_string(copies)); }
inline std::string onThreads(int threads) { return "/threads:" + std::to_string(threads); }

// The parts of the suite.
void addZ(const Suite& suite);
void addArithmetic(const Suite& suite);
void addMemcpy(const Suite& suite);
void addPeers(const Suite& suite);
void addCodec(const Suite& suite);
void addCtf(const Suite& suite);
void addDevice(const Suite& suite);
void addFinder(const Suite& suite);
void addSizes(const Suite& suite);
void addStages(const Suite& suite);
void addScans(const Suite& suite);
void addSorts(const Suite& suite);
void addCommands(const Suite& suite);

}  // namespace tpczip::perf
