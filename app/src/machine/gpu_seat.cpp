#include "machine/gpu_seat.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <string>

namespace tpczip::app {

// A seat is a name among Linux's abstract sockets: only one process can have it, and it needs no file. Nothing listens.
GpuSeat::GpuSeat(unsigned gpus, std::optional<unsigned> wanted)
    : claim_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), gpu_(wanted.value_or(0)) {
  for (unsigned seat = gpu_;; seat += wanted ? gpus : 1) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    ("tpczip-gpu-" + std::to_string(seat % gpus) + "-seat-" + std::to_string(seat / gpus))
        .copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
    gpu_ = seat % gpus;
    if (bind(claim_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 || errno != EADDRINUSE)
      return;
  }
}

}  // namespace tpczip::app
