#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages.hpp"

namespace tpczip::app {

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

  /// Every rank's value, in the order of the ranks. All must call it.
  template <class Value>
  std::vector<Value> gather(const Value& mine) {
    std::vector<Value> values;
    for (const std::string& bytes : gatherBytes(jobs::pack(mine))) values.push_back(jobs::unpack<Value>(bytes));
    return values;
  }

  /// From now on this process is rank 0 of 1.
  void goAlone() {
    rank_ = 0;
    size_ = 1;
  }

  struct Letter {
    unsigned sender;
    BetweenRanks message;
  };
  /// `to` may be this rank.
  void send(unsigned to, BetweenRanks message);
  std::optional<Letter> receive();

 private:
  std::vector<std::string> gatherBytes(const std::string& mine);
  void sendToOther(unsigned to, const BetweenRanks& message);
  std::optional<Letter> receiveFromOthers();

  struct Link;
  std::unique_ptr<Link> link_;
  std::deque<BetweenRanks> toItself_;
  unsigned rank_ = 0;
  unsigned size_ = 1;
  bool cutOff_ = false;
};

}  // namespace tpczip::app
