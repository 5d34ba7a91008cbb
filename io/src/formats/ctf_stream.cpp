#include "formats/ctf_stream.hpp"

#include <unistd.h>

#include <utility>

#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail {

CtfStream::CtfStream(int descriptor, std::string name, const ctf::Archive& archive)
    : name_(std::move(name)), writer_(descriptor), nextOfRest_(archive.restReader()), due_(nextOfRest_()) {
  if (isatty(descriptor) != 0)
    throw Error(ErrorKind::badArgument, name_ + ": is a terminal; send the CTF file to a pipe or a file");
}

void CtfStream::putRestThatIsDue() {
  for (; due_ && due_->offset <= writer_.position(); due_ = nextOfRest_())
    within(name_, [&] { writer_.put(due_->offset, std::as_bytes(due_->bytes)); });
}

void CtfStream::putCut(std::uint64_t offset, std::span<const std::byte> bytes) {
  putRestThatIsDue();
  within(name_, [&] { writer_.put(offset, bytes); });
}

void CtfStream::finish(const ctf::Original& original) {
  putRestThatIsDue();
  within(name_, [&] {
    if (!writer_.finish(original.bytes, original.hash))
      failFile("does not have the original's hash: the archive is damaged, or lacks a frame");
  });
}

}  // namespace tpczip::detail
