#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// How the processes of a job, its ranks, divide the cores, the memory and the GPUs among them.
namespace tpczip::jobs {

/// The system's numbers of some logical processors.
using Cpus = std::vector<int>;

/// Where a rank may run.
struct Placement {
  std::string host;
  Cpus cpus;

  static Placement ofThisProcess();
  bool operator==(const Placement&) const = default;
};

/// A rank's part of its node.
struct NodeShare {
  Cpus cpus;
  unsigned threads = 1;
  unsigned ranksOnNode = 1;
  unsigned rank = 0;
};

/// Divides the processors among the ranks that have the same ones.
NodeShare shareNode(const std::vector<Placement>& ranks, unsigned rank, std::optional<unsigned> chosenThreads);

/// Keeps the calling thread, and those that it starts from now on, on `cpus`.
void stayOn(const Cpus& cpus);

/// For a thread other than the one that started Kokkos, before it runs kernels with a team of `threads`.
void prepareForKernels(const Cpus& cpus, unsigned threads);

/// Whether the user has told OpenMP where its threads go.
bool openMpBindsThreads();

/// The memory that frames and their buffers may take in a process.
struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::string origin;  ///< What sets it, in words.
};

struct Gpu {
  std::string name;
  std::string id;  ///< The same for all processes of a node that use this card, however they number it.
  std::uint64_t freeBytes = 0;
};

/// What a rank's kernels run on.
struct RankDevice {
  std::string host;
  std::optional<Gpu> gpu;
  MemoryLimit memory;
};

/// The name of Kokkos' execution space, such as OpenMP or Cuda.
std::string backEndName();

/// The threads that Kokkos has on the host. Throws if it has not been initialised.
unsigned threadsOfKokkos();

/// The GPUs among which Kokkos will choose. Call it before Kokkos starts.
unsigned countGpus();

/// Call it once Kokkos has started. Only GPUs that a test pretends are told apart by `gpuNumber`.
RankDevice findDevice(const NodeShare& share, std::optional<double> chosenGib, unsigned gpuNumber = 0);

/// The devices of all ranks, with each GPU's memory divided among those that use it.
std::vector<RankDevice> shareGpus(std::vector<RankDevice> devices);

/// How a job runs, as rank 0 sees it.
struct RunFacts {
  unsigned threads = 1;
  std::vector<RankDevice> ranks;
};

}  // namespace tpczip::jobs
