#include "system/ordered_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kBytesOfOneWrite = std::size_t{256} << 10;
constexpr const char* kTemporaryOfStream = "a temporary file in TMPDIR";

Descriptor namelessTemporary() {
  const char* const folder = std::getenv("TMPDIR");
  std::string name = std::string(folder != nullptr && *folder != '\0' ? folder : "/tmp") + "/tpczip-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.number() < 0) failSystem("cannot create", errno);
  unlink(name.c_str());
  return file;
}

}  // namespace

void OrderedWriter::put(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  offset == position_ ? append(bytes) : hold(offset, bytes);
  while (!early_.empty() && early_.begin()->first <= position_) {
    if (early_.begin()->first != position_)
      failFile("two stretches overlap at byte " + std::to_string(early_.begin()->first) + ": the archive is damaged");
    release(early_.extract(early_.begin()).mapped());
  }
}

void OrderedWriter::hold(std::uint64_t offset, std::span<const std::byte> bytes) {
  Early& early = early_.emplace(offset, Early{bytes.size(), {}})->second;
  if (heldBytes_ + bytes.size() <= mostHeldBytes_) {
    early.bytes.assign(bytes.begin(), bytes.end());
    heldBytes_ += bytes.size();
    return;
  }
  within(kTemporaryOfStream, [&] {
    if (temporary_.number() < 0) temporary_ = namelessTemporary();
    temporary_.write(offset, bytes.data(), bytes.size());
  });
}

void OrderedWriter::release(const Early& early) {
  const std::uint64_t end = position_ + early.size;
  append(early.bytes);
  heldBytes_ -= early.bytes.size();
  for (std::vector<std::byte> bytes; position_ < end; append(bytes)) {
    bytes.resize(std::min<std::uint64_t>(kBytesOfOneWrite, end - position_));
    within(kTemporaryOfStream, [&] { temporary_.read(position_, bytes.data(), bytes.size()); });
  }
}

void OrderedWriter::append(std::span<const std::byte> bytes) {
  position_ += bytes.size();
  while (!bytes.empty()) {
    if (block_.size() == kBytesOfOneWrite) flush();
    const auto taken = bytes.first(std::min(bytes.size(), kBytesOfOneWrite - block_.size()));
    hasher_.add(taken.data(), taken.size());
    block_.insert(block_.end(), taken.begin(), taken.end());
    bytes = bytes.subspan(taken.size());
  }
}

void OrderedWriter::flush() {
  for (std::span<const std::byte> left = block_; !left.empty();) {
    const ssize_t count = write(descriptor_, left.data(), left.size());
    if (count > 0) {
      left = left.subspan(static_cast<std::size_t>(count));
    } else if (count < 0 && errno == EAGAIN) {
      pollfd writable{descriptor_, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (count == 0 || errno != EINTR) {
      failSystem("cannot write", count == 0 ? ENOSPC : errno);
    }
  }
  block_.clear();
}

bool OrderedWriter::finish(std::uint64_t size, std::uint64_t hash) {
  if (position_ != size || !early_.empty() || hasher_.hash() != hash) return false;
  flush();
  return true;
}

}  // namespace tpczip::detail
