#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace tpczip::detail::ctf {
namespace {

/// The bits of the second column in the block that holds a pair, or 0 if block `index` holds none.
std::uint32_t lowBitsOfPair(std::size_t index) {
  if (index == 0 || index == 14) return 10;
  if (index == 7 || index == 19) return 8;
  return index == 3 ? 7 : 0;
}

template <class Visit>
void withType(void* values, std::size_t valueBytes, const Visit& visit) {
  if (valueBytes == 1) visit(static_cast<std::uint8_t*>(values));
  if (valueBytes == 2) visit(static_cast<std::uint16_t*>(values));
  if (valueBytes == 4) visit(static_cast<std::uint32_t*>(values));
}

}  // namespace

BlockValues::BlockValues(const HostCompressedFrame& frame, std::size_t index, bool combined)
    : lowBits_(combined ? lowBitsOfPair(index) : 0) {
  std::size_t next = 0;
  forEachColumn(
      [&](ColumnInfo, const auto& view) {
        if (next == index) high_ = {view.data(), sizeof(*view.data())};
        if (next == index + 1 && lowBits_ != 0) low_ = {view.data(), sizeof(*view.data())};
        ++next;
      },
      frame);
}

void BlockValues::store(std::size_t first, std::span<const std::uint32_t> values) const {
  if (hasher_ != nullptr) return hasher_->add(values.data(), values.size_bytes());
  withType(high_.values, high_.valueBytes, [first, values, bits = lowBits_](auto* column) {
    for (std::size_t at = 0; at < values.size(); ++at) column[first + at] = values[at] >> bits;
  });
  withType(low_.values, low_.valueBytes, [first, values, mask = (1U << lowBits_) - 1](auto* column) {
    for (std::size_t at = 0; at < values.size(); ++at) column[first + at] = values[at] & mask;
  });
}

void BlockValues::load(std::size_t first, std::span<std::uint32_t> values) const {
  withType(high_.values, high_.valueBytes, [first, values, low = low_.values, bits = lowBits_](const auto* high) {
    if (low == nullptr) return void(std::copy_n(high + first, values.size(), values.begin()));
    // The two columns of a pair have one type.
    const auto* const lows = static_cast<decltype(high)>(low);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = (std::uint32_t{high[first + at]} << bits) + lows[first + at];
  });
}

bool canBeCombined(const HostCompressedFrame& frame) {
  bool fits = true;
  std::size_t next = 0;
  forEachColumn(
      [&]<class View>(ColumnInfo, const View& view) {
        const std::uint32_t bits = next++ == 0 ? 0 : lowBitsOfPair(next - 2);
        if (bits == 0) return;
        const auto any =
            std::reduce(view.data(), view.data() + view.size(), typename View::value_type{}, std::bit_or{});
        fits = fits && any >> bits == 0;
      },
      frame);
  return fits;
}

std::uint64_t valuesInBlock(const FrameHeader& header, std::size_t index, bool combined) {
#define TPCZIP_LENGTH(name, Type, length) Length::length,
  constexpr std::array kLengths{TPCZIP_COLUMNS(TPCZIP_LENGTH)};
#undef TPCZIP_LENGTH
  return combined && index != 0 && lowBitsOfPair(index - 1) != 0 ? 0 : header.count(kLengths.at(index));
}

}  // namespace tpczip::detail::ctf
