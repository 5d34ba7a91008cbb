#include "ctf/own_dictionary.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

#include "ctf/value_index.hpp"

namespace tpczip::detail::ctf {
namespace {

/// A table has 2^20 symbols at most, and few values are left out of it.
constexpr std::size_t kMostDifferentValues = std::size_t{1} << 21;
/// The range of a combined charge.
constexpr std::int64_t kMostWordsOfCounts = std::int64_t{1} << 26;

/// A hash table, in which a place with the count 0 is free.
class ValueCounter {
 public:
  [[nodiscard]] std::size_t differentValues() const { return taken_; }

  void add(std::span<const std::uint32_t> values) {
    // With room for all of them, the loop need not look out for a full table.
    if (4 * (taken_ + values.size()) > places_.size()) grow(4 * (taken_ + values.size()));
    Count* const places = places_.data();
    const std::size_t lastPlace = places_.size() - 1;
    for (const std::uint32_t value : values) {
      Count* place = &places[hashOfValue(value) & lastPlace];
      if (place->value != static_cast<std::int32_t>(value)) [[unlikely]]
        place = &placeOf(value);
      ++place->count;
    }
  }

  [[nodiscard]] Counts counts() && {
    std::erase_if(places_, [](Count each) { return each.count == 0; });
    std::ranges::sort(places_, {}, &Count::value);
    return std::move(places_);
  }

 private:
  /// Neighbouring values fill whole stretches of places, so a search goes on in long strides.
  Count& placeOf(std::uint32_t value) {
    const std::size_t stride = value * std::uint64_t{0x9E37'79B9'7F4A'7C15} >> 32 | 1;
    for (std::size_t at = hashOfValue(value);; at += stride) {
      Count& place = places_[at & (places_.size() - 1)];
      if (place.count == 0) {
        ++taken_;
        place.value = static_cast<std::int32_t>(value);
      }
      if (place.value == static_cast<std::int32_t>(value)) return place;
    }
  }

  void grow(std::size_t places) {
    taken_ = 0;
    for (const Count& each : std::exchange(places_, Counts(std::bit_ceil(places)))) {
      if (each.count != 0) placeOf(static_cast<std::uint32_t>(each.value)).count = each.count;
    }
  }

  Counts places_;
  std::size_t taken_ = 0;  ///< It may lack the value 0, which finds itself in a free place.
};

/// Counts the values of a narrow window, twice as fast as a hash table does.
class WindowCounter {
 public:
  /// From the dictionary's least value on. It is empty unless nearly all of `sample` lies within it.
  WindowCounter(const BlockRecord& record, std::span<const std::uint32_t> sample) : least_(record.min) {
    constexpr std::int64_t kWidest = std::int64_t{1} << 16;
    const std::int64_t range = std::int64_t{record.max} - record.min + 1;
    const auto width =
        static_cast<std::uint32_t>(std::clamp<std::int64_t>(range, 0, std::min<std::int64_t>(kWidest, record.count)));
    const auto outside = std::ranges::count_if(sample, [&](std::uint32_t value) { return value - least_ >= width; });
    if (outside <= std::ssize(sample) / 8) counts_.resize(width);
  }

  /// Gives the values outside, which it moves to the front.
  std::span<std::uint32_t> add(std::span<std::uint32_t> values) {
    if (counts_.empty()) return values;
    const std::span counts(counts_);
    const std::uint32_t least = least_;
    std::size_t outside = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (const std::uint32_t place = values[at] - least; place < counts.size()) [[likely]] {
        ++counts[place][at % 2];
      } else {
        values[outside++] = values[at];
      }
    }
    return values.first(outside);
  }

  [[nodiscard]] Counts counts() const {
    Counts found;
    for (std::uint32_t place = 0; place < counts_.size(); ++place) {
      const std::uint32_t count = counts_[place][0] + counts_[place][1];
      if (count != 0) found.push_back({static_cast<std::int32_t>(least_ + place), count});
    }
    return found;
  }

 private:
  std::uint32_t least_;
  /// Two take turns, so that equal values need not wait for each other.
  std::vector<std::array<std::uint32_t, 2>> counts_;
};

/// Empty if there are too many.
Counts countsOfValues(const BlockRecord& record, const BlockValues& values) {
  Words strip(std::min<std::size_t>(record.count, kStripValues));
  values.load(0, strip);
  WindowCounter window(record, strip);
  ValueCounter others;
  for (std::size_t first = 0; first < record.count; first += kStripValues) {
    const std::span taken(strip.data(), std::min(strip.size(), record.count - first));
    values.load(first, taken);
    others.add(window.add(taken));
    if (others.differentValues() > kMostDifferentValues) return {};
  }
  Counts counts;
  std::ranges::merge(window.counts(), std::move(others).counts(), std::back_inserter(counts), {}, &Count::value,
                     &Count::value);
  return counts;
}

Words wordsOfCounts(const Counts& counts) {
  const std::int64_t least = counts.front().value;
  if (counts.back().value - least >= kMostWordsOfCounts) return {};
  Words words(counts.back().value - least + 1);
  for (const auto& [value, count] : counts) words[value - least] = count;
  return words;
}

/// Elias delta codes, from bit 0 up, so that the last one is read first.
class DeltaCodeWriter {
 public:
  void put(std::uint32_t number) {
    const auto length = static_cast<std::uint32_t>(std::bit_width(number));
    putBits(number - std::bit_floor(number), length - 1);
    putBits(length, 2 * std::bit_width(length) - 1);
  }

  [[nodiscard]] Words words() && {
    words_.push_back(static_cast<std::uint32_t>(pending_));
    return std::move(words_);
  }

 private:
  void putBits(std::uint32_t bits, std::uint32_t count) {
    pending_ |= std::uint64_t{bits} << pendingBits_;
    pendingBits_ += count;
    if (pendingBits_ < 32) return;
    words_.push_back(static_cast<std::uint32_t>(pending_));
    pending_ >>= 32;
    pendingBits_ -= 32;
  }

  Words words_;
  std::uint64_t pending_ = 0;
  std::uint32_t pendingBits_ = 0;
};

Words wordsOfFrequencies(const Counts& frequencies) {
  DeltaCodeWriter codes;
  for (std::size_t index = 0; index + 1 < frequencies.size(); ++index) {
    if (index != 0)
      codes.put(static_cast<std::uint32_t>(std::int64_t{frequencies[index].value} - frequencies[index - 1].value));
    codes.put(frequencies[index].count);
  }
  codes.put(frequencies.back().count + 1);
  codes.put(1);
  return std::move(codes).words();
}

Words dictionaryOfCounts(const BlockRecord& record, const Counts& counts, std::uint32_t sortedSymbols) {
  if (counts.empty()) return {};
  return record.ansVersion == 0 ? wordsOfCounts(counts)
                                : wordsOfFrequencies(embeddedFrequencies(counts, record.bits, sortedSymbols));
}

/// The values whose ideal codes have as many whole bits as the shortest, if their counts are shares of `total`.
std::uint32_t valuesWithShortestCodes(const Counts& counts, double total) {
  const std::uint32_t most = std::ranges::max(counts, {}, &Count::count).count;
  double bound = total / 2;
  while (bound >= most) bound /= 2;
  return static_cast<std::uint32_t>(std::ranges::count_if(counts, [&](Count each) { return each.count > bound; }));
}

}  // namespace

Words dictionaryOfValues(const BlockRecord& record, const BlockValues& values, std::uint32_t sortedSymbols) {
  return dictionaryOfCounts(record, countsOfValues(record, values), sortedSymbols);
}

std::optional<std::uint32_t> findSortedSymbols(const BlockRecord& record, const BlockValues& values,
                                               std::span<const std::uint32_t> dictionary) {
  const Counts counts = countsOfValues(record, values);
  if (counts.empty()) return std::nullopt;
  std::set<std::uint32_t> tried;
  // A writer's logarithm need not be exact, so a count near the bound may have fallen on either side.
  for (const double error : {0.0, 1e-4, -1e-4, 1e-3, -1e-3, 1e-2, -1e-2}) {
    const std::uint32_t sorted =
        record.ansVersion == 0 ? 0 : valuesWithShortestCodes(counts, record.count * (1 + error));
    if (tried.insert(sorted).second && std::ranges::equal(dictionaryOfCounts(record, counts, sorted), dictionary))
      return sorted;
  }
  return std::nullopt;
}

Words newDictionary(BlockRecord& record, const BlockValues& values) {
  constexpr std::uint32_t kLeastBits = 10;
  constexpr std::uint32_t kMostBits = 20;
  const Counts counts = countsOfValues(record, values);
  if (counts.empty()) return {};
  const std::uint32_t sorted = valuesWithShortestCodes(counts, record.count);
  for (record.bits = kLeastBits; record.bits <= kMostBits; ++record.bits) {
    // All but one value in a thousand are to get two slots or more.
    std::uint64_t rare = 0;
    for (const Count& each : counts)
      rare += std::uint64_t{each.count} << (record.bits - 1) < record.count ? each.count : 0;
    if (1000 * rare > record.count && record.bits < kMostBits) continue;
    const Counts frequencies = embeddedFrequencies(counts, record.bits, sorted);
    if (frequencies.size() < 2 || sumOf(frequencies) != std::uint64_t{1} << record.bits) continue;
    record.min = frequencies.front().value;
    record.max = frequencies[frequencies.size() - 2].value;
    Words words = wordsOfFrequencies(frequencies);
    record.dictionaryWords = static_cast<std::uint32_t>(words.size());
    return words;
  }
  return {};
}

}  // namespace tpczip::detail::ctf
