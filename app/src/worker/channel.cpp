#include "worker/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace tpczip::jobs {
namespace {

/// The subject, and the length of the body.
using Heading = std::array<std::uint64_t, 2>;

}  // namespace

void Channel::send(Subject subject, const std::string& body) {
  const Heading heading{static_cast<std::uint64_t>(subject), body.size()};
  const std::string bytes = std::string(reinterpret_cast<const char*>(heading.data()), sizeof heading) + body;
  const std::scoped_lock lock(sending_);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::send(socket_.number(), &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) done += count;
  }
}

bool Channel::waitFor(std::chrono::milliseconds time) const {
  pollfd watch{socket_.number(), POLLIN, 0};
  return poll(&watch, 1, static_cast<int>(time.count())) > 0;
}

bool Channel::readAll(void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket_.number(), static_cast<char*>(bytes) + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

std::optional<Message> Channel::receive() {
  Heading heading{};
  if (!readAll(heading.data(), sizeof heading)) return std::nullopt;
  Message message{0, static_cast<Subject>(heading[0]), std::string(heading[1], '\0')};
  if (!readAll(message.body.data(), message.body.size())) return std::nullopt;
  return message;
}

}  // namespace tpczip::jobs
