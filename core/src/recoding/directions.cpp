#include "recoding/directions.hpp"

#include <bit>
#include <limits>

#include "coders/container.hpp"
#include "coders/table_description.hpp"

namespace tpczip::detail::recoding {
namespace {

constexpr U32 kOrderBits = 5;
constexpr U32 kNumberBits = 32;

void requireDirections(bool holds) { ans::requireIntact(holds, "its directions to O2's columns are damaged"); }

/// Of a number's Exp-Golomb code: the bits after its leading zeros and their one.
U32 tailBitsOf(U32 number, U32 order) { return static_cast<U32>(std::bit_width(number + (U64{1} << order))) - 1; }

U32 cheapestOrderFor(const std::vector<U32>& numbers) {
  U64 fewest = std::numeric_limits<U64>::max();
  U32 cheapest = 0;
  for (U32 order = 0; order < kNumberBits; ++order) {
    U64 bits = 0;
    for (const U32 number : numbers) bits += 2 * tailBitsOf(number, order) + 1 - order;
    if (bits < fewest) cheapest = order;
    fewest = lesser(fewest, bits);
    if (bits == numbers.size() * (order + 1)) break;  // All fit, so a higher order only adds bits.
  }
  return cheapest;
}

class ListWriter {
 public:
  void putList(const std::vector<U32>& numbers) {
    const U32 order = cheapestOrderFor(numbers);
    putNumber(static_cast<U32>(numbers.size()), 0);
    put(order, kOrderBits);
    for (const U32 number : numbers) putNumber(number, order);
  }

  void putRising(std::vector<U32> indices) {
    for (std::size_t at = indices.size(); at-- > 1;) indices[at] -= indices[at - 1] + 1;
    putList(indices);
  }

  /// For numbers with a sign, of which most are 0.
  void putSparse(const std::vector<U32>& numbers) {
    std::vector<U32> indices;
    std::vector<U32> values;
    for (U32 at = 0; at < numbers.size(); ++at) {
      if (numbers[at] == 0) continue;
      indices.push_back(at);
      values.push_back(ans::folded(numbers[at]) - 1);
    }
    putRising(std::move(indices));
    putList(values);
  }

  std::vector<U8> finish() {
    while (pendingBits_ != 0 || bytes_.size() % sizeof(U64) != 0) put(0, 1);
    return std::move(bytes_);
  }

 private:
  void put(U64 value, U32 bits) {
    pending_ |= value << pendingBits_;
    for (pendingBits_ += bits; pendingBits_ >= 8; pendingBits_ -= 8, pending_ >>= 8)
      bytes_.push_back(static_cast<U8>(pending_));
  }

  void putNumber(U32 number, U32 order) {
    const U32 tail = tailBitsOf(number, order);
    put(U64{1} << (tail - order), tail - order + 1);
    put(number + (U64{1} << order) - (U64{1} << tail), tail);
  }

  std::vector<U8> bytes_;
  U64 pending_ = 0;
  U32 pendingBits_ = 0;
};

class ListReader {
 public:
  explicit ListReader(std::span<const U8> bytes) : bytes_(bytes) {}

  std::vector<U32> takeList(U64 mostNumbers) {
    const U32 count = takeNumber(0);
    const auto order = static_cast<U32>(take(kOrderBits));
    requireDirections(count <= lesser<U64>(mostNumbers, pendingBits_ + 8 * bytes_.size()));
    std::vector<U32> numbers(count);
    for (U32& number : numbers) number = takeNumber(order);
    return numbers;
  }

  std::vector<U32> takeRising(U64 limit) {
    std::vector<U32> indices = takeList(limit);
    U64 next = 0;
    for (U32& index : indices) {
      next += U64{index} + 1;
      requireDirections(next <= limit);
      index = static_cast<U32>(next - 1);
    }
    return indices;
  }

  std::vector<U32> takeSparse(U64 count) {
    const std::vector<U32> indices = takeRising(count);
    const std::vector<U32> values = takeList(indices.size());
    requireDirections(values.size() == indices.size());
    std::vector<U32> numbers(count);
    for (std::size_t at = 0; at < indices.size(); ++at) numbers[indices[at]] = ans::unfolded(values[at] + 1);
    return numbers;
  }

 private:
  U64 take(U32 bits) {
    for (; pendingBits_ < bits; pendingBits_ += 8, bytes_ = bytes_.subspan(1)) {
      requireDirections(!bytes_.empty());
      pending_ |= U64{bytes_.front()} << pendingBits_;
    }
    const U64 value = pending_ & ((U64{1} << bits) - 1);
    pending_ >>= bits;
    pendingBits_ -= bits;
    return value;
  }

  U32 takeNumber(U32 order) {
    U32 tail = order;
    while (take(1) == 0) requireDirections(++tail <= kNumberBits);
    return static_cast<U32>((U64{1} << tail) + take(tail) - (U64{1} << order));
  }

  std::span<const U8> bytes_;
  U64 pending_ = 0;
  U32 pendingBits_ = 0;
};

}  // namespace

std::vector<U8> packDirections(const Directions& directions) {
  std::vector<U32> steps = directions.order;
  for (std::size_t at = steps.size(); at-- > 0;) steps[at] = ans::folded(steps[at] - (at == 0 ? 0 : steps[at - 1] + 1));
  ListWriter writer;
  writer.putList(steps);
  writer.putRising(directions.newLegs);
  writer.putSparse(directions.chunkSteps);
  writer.putSparse(directions.shifts);
  return writer.finish();
}

Directions unpackDirections(std::span<const U8> bytes, const FrameHeader& header, U64 foundClusters) {
  ListReader reader(bytes);
  Directions directions;
  directions.order = reader.takeList(header.nTracks);
  requireDirections(directions.order.size() == header.nTracks);
  std::vector<bool> isTaken(header.nTracks);
  U32 next = 0;
  for (U32& track : directions.order) {
    track = next + ans::unfolded(track);
    requireDirections(track < header.nTracks && !isTaken[track]);
    isTaken[track] = true;
    next = track + 1;
  }
  directions.newLegs = reader.takeRising(header.nAttachedClusters);
  directions.chunkSteps = reader.takeSparse(foundClusters);
  directions.shifts = reader.takeSparse(foundClusters);
  return directions;
}

}  // namespace tpczip::detail::recoding
