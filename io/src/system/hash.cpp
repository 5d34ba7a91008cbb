#include "tpczip/internal/hash.hpp"

#include <sys/stat.h>

#include <cerrno>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tpczip/descriptor.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip {

std::uint64_t detail::hashBytes(const void* bytes, std::size_t size) { return XXH3_64bits(bytes, size); }

struct detail::Hasher::State {
  XXH3_state_t xxh3{};
};

detail::Hasher::Hasher() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->xxh3); }
detail::Hasher::~Hasher() = default;
void detail::Hasher::add(const void* bytes, std::size_t size) { XXH3_64bits_update(&state_->xxh3, bytes, size); }
std::uint64_t detail::Hasher::hash() const { return XXH3_64bits_digest(&state_->xxh3); }

std::uint64_t detail::xxh64(const void* bytes, std::size_t size) { return XXH64(bytes, size, 0); }

SourceRecord statSource(const std::filesystem::path& path) {
  struct stat status = {};
  detail::within(path.string(), [&] {
    if (stat(path.c_str(), &status) != 0) detail::failSystem("cannot open", errno);
  });
  // Unsigned, so that a time after the year 2262 wraps and does not overflow.
  const std::uint64_t time =
      static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000U + status.st_mtim.tv_nsec;
  return {static_cast<std::uint64_t>(status.st_size), static_cast<std::int64_t>(time), 0, {}};
}

std::uint64_t detail::hashContents(const Descriptor& file, const IoContext& context, std::uint64_t bytes) {
  constexpr std::size_t kBlock = std::size_t{256} << 10;  // Stays in the cache between the read and the hash.
  const auto block = makeBuffer<std::uint8_t>(kBlock);
  Hasher hasher;
  for (std::uint64_t offset = 0;; offset += kBlock) {
    context.poll();
    const std::size_t size = file.readUpTo(offset, block.get(), std::min<std::uint64_t>(kBlock, bytes - offset));
    hasher.add(block.get(), size);
    if (size < kBlock) return hasher.hash();
  }
}

std::uint64_t hashFile(const std::filesystem::path& path, const IoOptions& options) {
  const detail::IoContext context(path, options);
  return detail::within(context.path(), [&] { return hashContents(Descriptor::openToRead(path), context); });
}

}  // namespace tpczip
