#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tpczip/descriptor.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail {

/// XXH3, 64 bits, no seed.
std::uint64_t hashBytes(const void* bytes, std::size_t size);

/// The same of bytes that come bit by bit.
class Hasher {
 public:
  Hasher();
  Hasher(const Hasher&) = delete;
  Hasher& operator=(const Hasher&) = delete;
  ~Hasher();

  void add(const void* bytes, std::size_t size);
  [[nodiscard]] std::uint64_t hash() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The same of all that a file holds, or of its first `bytes`.
std::uint64_t hashContents(const Descriptor& file, const IoContext& context, std::uint64_t bytes = ~std::uint64_t{0});

/// The older XXH64, no seed, which ROOT's files have.
std::uint64_t xxh64(const void* bytes, std::size_t size);

}  // namespace tpczip::detail
