#include "ctf/symbol_table.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

#include "tpczip/internal/exact_float.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {
namespace {

[[noreturn]] void failTable(const std::string& cause) { failFile("its dictionary is damaged: " + cause); }

/// `frequencies` ends with the escape's.
SharedTable laidOut(const Counts& frequencies, std::uint64_t total) {
  SymbolTable table;
  table.reserve(frequencies.size());
  std::uint64_t start = 0;
  for (const Count& each : frequencies) {
    if (each.count == 0 && &each != &frequencies.back()) continue;
    table.push_back({{static_cast<std::uint32_t>(start), each.count}, static_cast<std::uint32_t>(each.value)});
    start += each.count;
  }
  if (start != total)
    failTable("the frequencies add up to " + std::to_string(start) + ", expected " + std::to_string(total));
  return std::make_shared<const SymbolTable>(std::move(table));
}

/// Elias delta codes, which are read from the highest set bit down to bit 0.
class DeltaCodes {
 public:
  explicit DeltaCodes(std::span<const std::uint32_t> words) : words_(words) {
    while (!words_.empty() && words_.back() == 0) words_ = words_.first(words_.size() - 1);
    left_ = words_.empty() ? 0 : 32 * words_.size() - std::countl_zero(words_.back());
  }

  [[nodiscard]] bool isOver() const { return left_ == 0; }

  std::uint32_t next() {
    constexpr int kMostZeros = 5;
    const std::uint64_t ahead = bitsAhead();
    const int zeros = std::countl_zero(ahead);
    if (ahead == 0 && left_ <= kBitsAhead) failTable("it ends within a number");
    const std::uint64_t length = zeros <= kMostZeros ? ahead >> (63 - 2 * zeros) : 0;
    if (length == 0 || length > 32) failTable("a number has over 32 bits");
    const std::uint64_t used = 2 * zeros + length;
    if (used > left_) failTable("it ends within a number");
    left_ -= used;
    // The last bit of the length stands where the number has its leading 1.
    return static_cast<std::uint32_t>((ahead << 2 * zeros | std::uint64_t{1} << 63) >> (64 - length));
  }

 private:
  static constexpr std::uint64_t kBitsAhead = 57;

  /// At least kBitsAhead, from the highest bit down, and zeros beyond the end.
  [[nodiscard]] std::uint64_t bitsAhead() const {
    if (isOver()) return 0;
    std::uint64_t bits = words_.front();
    const std::uint64_t firstByte = (std::max(left_, std::uint64_t{kBitsAhead}) - kBitsAhead) / 8;
    if (words_.size() > 1) std::memcpy(&bits, std::as_bytes(words_).data() + firstByte, sizeof bits);
    return bits << (8 * firstByte + 64 - left_);
  }

  std::span<const std::uint32_t> words_;
  std::uint64_t left_;
};

Counts codedFrequencies(const BlockRecord& record, std::span<const std::uint32_t> words, std::uint64_t total) {
  DeltaCodes codes(words);
  codes.next();
  Counts frequencies{{0, codes.next() - 1}};
  std::int64_t value = record.max;
  while (!codes.isOver()) {
    if (frequencies.size() > 1) value -= codes.next();
    if (value < record.min || frequencies.size() > total) failTable("it has values below its least, or too many");
    frequencies.push_back({static_cast<std::int32_t>(value), codes.next()});
  }
  if (frequencies.size() > 1 && value != record.min) failTable("it does not end at its least value");
  std::ranges::reverse(frequencies);
  return frequencies;
}

/// ANS 0.1 gives a slot to each of the rarest values, and shares out the others by the running sum of the counts.
Counts scaledByRunningSum(Counts counts, std::uint64_t total) {
  counts.push_back({0, 1});
  if (counts.size() > total) failTable("it has more values than slots");
  const std::uint64_t sum = sumOf(counts);
  Counts ascending = counts;
  std::ranges::sort(ascending, {}, &Count::count);
  std::uint64_t shared = total;
  for (auto rare = ascending.begin(); rare != ascending.end() && rare->count * shared < sum; ++rare) --shared;

  std::uint64_t runningSum = 0;
  std::uint64_t rare = 0;
  std::uint64_t start = 0;
  for (Count& each : counts) {
    runningSum += each.count;
    rare += each.count * shared < sum ? 1 : 0;
    const std::uint64_t end = shared * runningSum / sum + rare;
    each.count = static_cast<std::uint32_t>(end - std::exchange(start, end));
  }
  return counts;
}

/// Rounds at the geometric mean of the two neighbours.
std::int64_t nearestByRatio(double number) {
  const auto below = static_cast<std::int64_t>(number);
  return number * number <= static_cast<double>(below * (below + 1)) ? below : below + 1;
}

/// A frequency that may be changed to make the sum right.
struct Adjustable {
  std::uint32_t frequency;
  std::uint32_t index;
};

/// Into a hole of a heap whose largest frequency is first.
void putInHeap(std::span<Adjustable> heap, std::size_t top, Adjustable added) {
  std::size_t hole = top;
  while (2 * hole + 1 < heap.size()) {
    std::size_t child = std::min(2 * hole + 2, heap.size() - 1);
    child -= child == 2 * hole + 2 && heap[child].frequency < heap[child - 1].frequency ? 1 : 0;
    heap[hole] = heap[child];
    hole = child;
  }
  for (; hole > top && heap[(hole - 1) / 2].frequency < added.frequency; hole = (hole - 1) / 2)
    heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = added;
}

/// Brings the `count` smallest to the front, in order. Stored archives depend on where the equal ones and the others
/// end up, which the standard leaves open for `std::partial_sort`.
void sortSmallest(std::span<Adjustable> all, std::size_t count) {
  if (count >= all.size()) return void(std::ranges::stable_sort(all, {}, &Adjustable::frequency));
  if (count == 0) return;
  const auto heap = all.first(count);
  for (std::size_t top = count / 2; top-- != 0;) putInHeap(heap, top, heap[top]);
  for (Adjustable& other : all.subspan(count)) {
    if (other.frequency < heap.front().frequency) putInHeap(heap, 0, std::exchange(other, heap.front()));
  }
  for (std::size_t size = count - 1; size != 0; --size)
    putInHeap(heap.first(size), 0, std::exchange(heap[size], heap.front()));
}

/// ANS 1.0 escapes the rarest values, rounds the others, and takes what is left over from the smallest frequencies. An
/// embedded dictionary sorts only some of those, and has no escape unless it needs one.
Counts scaledByRounding(const Counts& counts, std::uint64_t total, std::optional<std::uint32_t> sortedIfEmbedded = {}) {
  if (counts.empty()) return {{0, static_cast<std::uint32_t>(total)}};
  const StandardFloatMode mode;
  const auto sum = static_cast<double>(sumOf(counts));
  const auto slots = static_cast<double>(total);
  Counts frequencies;
  frequencies.reserve(counts.size() + 1);
  double escaped = 0;
  for (const auto& [value, count] : counts) {
    const double share = count / sum;
    if (share < 1 / slots) {
      escaped += share;
    } else {
      frequencies.push_back({value, static_cast<std::uint32_t>(nearestByRatio(share * slots))});
    }
  }
  const std::uint32_t leastOfEscape = sortedIfEmbedded && escaped == 0 ? 0 : 1;
  frequencies.push_back({0, std::max(static_cast<std::uint32_t>(escaped * slots), leastOfEscape)});

  std::vector<Adjustable> adjustable;
  for (std::uint32_t index = 0; index + 1 < frequencies.size(); ++index) {
    if (frequencies[index].count > 1) adjustable.push_back({frequencies[index].count, index});
  }
  sortSmallest(adjustable, sortedIfEmbedded.value_or(adjustable.size()));
  const double factor = slots / static_cast<double>(sumOf(frequencies));
  auto spare = static_cast<std::int64_t>(total - sumOf(frequencies));
  for (const Adjustable& each : adjustable) {
    if (spare == 0) break;
    const std::int64_t old = each.frequency;
    const std::int64_t wanted = old - nearestByRatio(each.frequency * factor);
    const std::int64_t cut =
        spare < 0 ? std::clamp<std::int64_t>(wanted, 1, -spare) : std::clamp<std::int64_t>(wanted, -spare, -1);
    frequencies[each.index].count = static_cast<std::uint32_t>(std::max<std::int64_t>(old - cut, 1));
    spare += old - frequencies[each.index].count;
  }
  return frequencies;
}

}  // namespace

std::uint64_t sumOf(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0},
                         [](std::uint64_t sum, Count each) { return sum + each.count; });
}

Counts countsFrom(std::span<const std::uint32_t> words, std::int32_t min) {
  if (std::ssize(words) - 1 + min > std::numeric_limits<std::int32_t>::max()) failTable("its values have over 32 bits");
  Counts counts;
  for (std::int64_t index = 0; index < std::ssize(words); ++index) {
    if (words[index] != 0) counts.push_back({static_cast<std::int32_t>(min + index), words[index]});
  }
  return counts;
}

Counts embeddedFrequencies(const Counts& counts, std::uint32_t bits, std::uint32_t sortedSymbols) {
  return scaledByRounding(counts, std::uint64_t{1} << bits, sortedSymbols);
}

struct ExternalCounts::Tables {
  std::mutex mutex;
  std::map<std::pair<std::uint32_t, std::uint32_t>, SharedTable> byVersionAndBits;
};

ExternalCounts::ExternalCounts(Counts counts) : counts_(std::move(counts)), tables_(std::make_shared<Tables>()) {}

SharedTable ExternalCounts::tableFor(const BlockRecord& record) const {
  const std::uint64_t total = std::uint64_t{1} << record.bits;
  const std::scoped_lock lock(tables_->mutex);
  SharedTable& table = tables_->byVersionAndBits[{record.ansVersion, record.bits}];
  if (table) return table;
  if (counts_.size() > 1 && counts_.back().count == 0) {
    table = laidOut(Counts(counts_.begin(), counts_.end() - 1), total);
  } else {
    table =
        laidOut(record.ansVersion == 0 ? scaledByRunningSum(counts_, total) : scaledByRounding(counts_, total), total);
  }
  return table;
}

SharedTable tableOf(const BlockRecord& record, std::span<const std::uint32_t> payload, const ExternalCounts& external) {
  if (record.mode != Mode::entropy || record.count == 0) return std::make_shared<const SymbolTable>();
  if (record.dictionaryWords == 0) return external.tableFor(record);
  const std::uint64_t total = std::uint64_t{1} << record.bits;
  const auto own = payload.first(record.dictionaryWords);
  if (record.ansVersion == 0) return laidOut(scaledByRunningSum(countsFrom(own, record.min), total), total);
  return laidOut(codedFrequencies(record, own, total), total);
}

}  // namespace tpczip::detail::ctf
