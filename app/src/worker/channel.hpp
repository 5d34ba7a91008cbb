#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "ranks/message.hpp"
#include "tpczip/internal/descriptor.hpp"

namespace tpczip::jobs {

/// One end of the socket between a rank and its worker.
class Channel {
 public:
  explicit Channel(detail::Descriptor socket) : socket_(std::move(socket)) {}

  /// Any thread may call it. What the other end is no longer there to take is dropped.
  void send(Subject subject, const std::string& body = {});
  /// Whether `receive` would not wait for a message to begin.
  [[nodiscard]] bool waitFor(std::chrono::milliseconds time) const;
  /// Nothing once the other process has ended.
  std::optional<Message> receive();

 private:
  bool readAll(void* bytes, std::size_t size);

  detail::Descriptor socket_;
  std::mutex sending_;
};

}  // namespace tpczip::jobs
