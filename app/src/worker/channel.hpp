#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "tpczip/descriptor.hpp"
#include "tpczip/jobs/packing.hpp"

namespace tpczip::app {

/// What the other end is no longer there to take is dropped.
void sendBytes(const Descriptor& socket, const std::string& bytes);
/// What one `sendBytes` has sent. Nothing once the other process has ended.
std::optional<std::string> receiveBytes(const Descriptor& socket);
bool waitForBytes(const Descriptor& socket, std::chrono::milliseconds time);

/// One end of the socket between a rank and its worker. Use it from one thread at a time.
template <class Sent, class Received>
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  void send(const Sent& message) const { sendBytes(socket_, jobs::pack(message)); }
  /// Whether `receive` would not wait for a message to begin.
  [[nodiscard]] bool waitFor(std::chrono::milliseconds time) const { return waitForBytes(socket_, time); }
  [[nodiscard]] std::optional<Received> receive() const {
    const std::optional<std::string> bytes = receiveBytes(socket_);
    return bytes ? std::optional(jobs::unpack<Received>(*bytes)) : std::nullopt;
  }

 private:
  Descriptor socket_;
};

}  // namespace tpczip::app
