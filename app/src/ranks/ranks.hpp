#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tpczip::app {

enum class Subject : std::uint8_t {
  wantFile,  ///< To rank 0. The body says whether the sender is idle.
  file,      ///< The answer: a file, or nothing.
  progress,  ///< To rank 0: how far a file has come.
  result,    ///< To rank 0: how a file ended.
  leaving,   ///< To rank 0: the sender has nothing more to do.
  finished,  ///< From rank 0: the job's exit status.
  stop,      ///< End at once, with this exit status.
};

struct Message {
  unsigned sender = 0;
  Subject subject = Subject::stop;
  std::string body;
};

/// The processes that a launcher started together. Without a launcher there is one, and MPI is never initialised.
/// Any thread may send and receive, and neither waits.
class Ranks {
 public:
  Ranks();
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

}  // namespace tpczip::app
