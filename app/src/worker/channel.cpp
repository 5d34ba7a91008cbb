#include "worker/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace tpczip::app {
namespace {

bool receiveAll(const Descriptor& socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket.number(), static_cast<char*>(bytes) + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace

void sendBytes(const Descriptor& socket, const std::string& bytes) {
  const std::size_t size = bytes.size();
  const std::string all = std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
  for (std::size_t done = 0; done < all.size();) {
    const ssize_t count = send(socket.number(), &all[done], all.size() - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) done += count;
  }
}

std::optional<std::string> receiveBytes(const Descriptor& socket) {
  std::size_t size = 0;
  if (!receiveAll(socket, &size, sizeof size)) return std::nullopt;
  std::string bytes(size, '\0');
  if (!receiveAll(socket, bytes.data(), size)) return std::nullopt;
  return bytes;
}

bool waitForBytes(const Descriptor& socket, std::chrono::milliseconds time) {
  pollfd watch{socket.number(), POLLIN, 0};
  return poll(&watch, 1, static_cast<int>(time.count())) > 0;
}

}  // namespace tpczip::app
