#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "ranks/message.hpp"

namespace tpczip::jobs {

/// The processes that a launcher started together. Neither sending nor receiving waits.
class Ranks {
 public:
  /// MPI is initialised only if the job `spreads`.
  explicit Ranks(bool spreads);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] unsigned size() const { return size_; }
  /// Whether a launcher started several processes, which cannot reach each other.
  [[nodiscard]] bool cutOff() const { return cutOff_; }

  /// Every rank's text, in the order of the ranks. All must call it.
  std::vector<std::string> gather(const std::string& mine);

  /// From now on this process is rank 0 of 1.
  void goAlone() {
    rank_ = 0;
    size_ = 1;
  }

  void send(unsigned to, Subject subject, std::string body = {});
  std::optional<Message> receive();

 private:
  struct Link;
  std::unique_ptr<Link> link_;
  unsigned rank_ = 0;
  unsigned size_ = 1;
  bool cutOff_ = false;
};

}  // namespace tpczip::jobs
