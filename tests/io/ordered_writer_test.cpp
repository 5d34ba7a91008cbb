#include "system/ordered_writer.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "tpczip/error.hpp"

namespace tpczip::detail {
namespace {

class OrderedWriterTest : public testing::Test {
 protected:
  OrderedWriterTest() {
    std::ranges::generate(original, [&] { return static_cast<std::byte>(chance()); });
  }

  void putShuffled(OrderedWriter& writer) {
    std::vector<std::pair<std::size_t, std::size_t>> stretches;
    for (std::size_t offset = 0; offset < original.size(); offset += stretches.back().second)
      stretches.emplace_back(offset, std::min<std::size_t>(chance() % 300'000, original.size() - offset));
    std::ranges::shuffle(stretches, chance);
    for (const auto& [offset, size] : stretches) writer.put(offset, std::span(original).subspan(offset, size));
  }

  [[nodiscard]] std::vector<std::byte> written() const {
    std::vector<std::byte> bytes(stream.size());
    stream.read(0, bytes.data(), bytes.size());
    return bytes;
  }

  [[nodiscard]] std::uint64_t hash() const { return hashBytes(original.data(), original.size()); }

  std::mt19937 chance{5};
  std::vector<std::byte> original = std::vector<std::byte>(3'000'000);
  Descriptor stream{memfd_create("stream", MFD_CLOEXEC)};
};

TEST_F(OrderedWriterTest, PutsStretchesInOrderFromMemoryAndFromItsTemporaryFile) {
  OrderedWriter writer(stream.number(), 500'000);
  putShuffled(writer);
  EXPECT_TRUE(writer.finish(original.size(), hash()));
  EXPECT_TRUE(written() == original);
}

TEST_F(OrderedWriterTest, LeavesTheStreamShortIfTheHashOrTheSizeIsWrong) {
  OrderedWriter writer(stream.number());
  putShuffled(writer);
  EXPECT_FALSE(writer.finish(original.size(), hash() ^ 1));
  EXPECT_FALSE(writer.finish(original.size() + 1, hash()));
  EXPECT_LT(stream.size(), original.size());
}

TEST_F(OrderedWriterTest, RefusesStretchesThatOverlap) {
  OrderedWriter writer(stream.number());
  writer.put(9, std::span(original).first(10));
  EXPECT_THROW(writer.put(0, std::span(original).first(10)), Error);
}

}  // namespace
}  // namespace tpczip::detail
