#include "ranks/ranks.hpp"

#ifdef TPCZIP_WITH_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <list>
#include <numeric>
#include <stdexcept>
#include <string_view>

#include "machine/environment.hpp"
#include "tpczip/error.hpp"

namespace tpczip::app {

void Ranks::send(unsigned to, BetweenRanks message) {
  to == rank_ ? toItself_.push_back(std::move(message)) : sendToOther(to, message);
}

std::optional<Ranks::Letter> Ranks::receive() {
  if (toItself_.empty()) return receiveFromOthers();
  Letter letter{rank_, std::move(toItself_.front())};
  toItself_.pop_front();
  return letter;
}

#ifdef TPCZIP_WITH_MPI

struct Ranks::Link {
  struct Outgoing {
    std::string body;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  std::list<Outgoing> outgoing;
};

Ranks::Ranks(bool spreads) {
  if (!spreads) return;
  // Under a launcher that this MPI cannot talk to, such as `srun --mpi=none`, MPI_Init would abort.
#if defined(OPEN_MPI) && !defined(TPCZIP_OPEN_MPI_HAS_PMI)
  const std::initializer_list<const char*> kSigns{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK"};
#else
  const std::initializer_list<const char*> kSigns{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
#endif
  cutOff_ = std::ranges::none_of(kSigns, [](const char* name) { return std::getenv(name) != nullptr; });
  if (cutOff_) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) {
    throw Error(ErrorKind::io, "this MPI library lacks MPI_THREAD_SERIALIZED; use --shard, with TPCZIP_MPI=0");
  }
  link_ = std::make_unique<Link>();
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank_ = rank;
  size_ = size;
  // The launcher of another MPI makes each task a world of its own.
  cutOff_ = size == 1 &&
            std::ranges::any_of(std::initializer_list{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
                                [](const char* name) { return countInEnvironment(name).has_value(); });
}

Ranks::~Ranks() {
  if (!link_) return;
  for (Link::Outgoing& message : link_->outgoing) MPI_Wait(&message.request, MPI_STATUS_IGNORE);
  MPI_Finalize();
}

std::vector<std::string> Ranks::gatherBytes(const std::string& mine) {
  if (size_ == 1) return {mine};
  const int length = static_cast<int>(mine.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  MPI_Allgatherv(mine.data(), length, MPI_BYTE, joined.data(), lengths.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
  std::vector<std::string> texts(size_);
  for (unsigned rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

void Ranks::sendToOther(unsigned to, const BetweenRanks& message) {
  Link::Outgoing& sent = link_->outgoing.emplace_back(Link::Outgoing{.body = jobs::pack(message)});
  MPI_Isend(sent.body.data(), static_cast<int>(sent.body.size()), MPI_BYTE, static_cast<int>(to), 0, MPI_COMM_WORLD,
            &sent.request);
}

std::optional<Ranks::Letter> Ranks::receiveFromOthers() {
  if (size_ == 1) return std::nullopt;
  link_->outgoing.remove_if([](Link::Outgoing& message) {
    int sent = 0;
    MPI_Test(&message.request, &sent, MPI_STATUS_IGNORE);
    return sent != 0;
  });
  int arrived = 0;
  MPI_Status status;
  // Open MPI's first probe only takes in what has arrived, and its second sees it.
  for (int probe = 0; probe < 2 && arrived == 0; ++probe) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
  }
  if (arrived == 0) return std::nullopt;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  std::string body(length, '\0');
  MPI_Recv(body.data(), length, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return Letter{static_cast<unsigned>(status.MPI_SOURCE), jobs::unpack<BetweenRanks>(body)};
}

#else

struct Ranks::Link {};

Ranks::Ranks(bool spreads) : cutOff_(spreads) {}
Ranks::~Ranks() = default;
std::vector<std::string> Ranks::gatherBytes(const std::string& mine) { return {mine}; }
void Ranks::sendToOther(unsigned /*to*/, const BetweenRanks& /*message*/) {
  throw std::logic_error("a build without MPI has no other rank");
}
std::optional<Ranks::Letter> Ranks::receiveFromOthers() { return std::nullopt; }

#endif

}  // namespace tpczip::app
