#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "tpczip/scan.hpp"

namespace tpczip::test {

/// x -> scale * x + shift. Composing these is associative but not commutative, and a torn value shows.
struct Affine {
  std::uint64_t scale;
  std::uint64_t shift;
  bool operator==(const Affine&) const = default;
};

struct Compose {
  [[nodiscard]] KOKKOS_FUNCTION Affine identity() const { return {1, 0}; }
  KOKKOS_FUNCTION Affine operator()(const Affine& a, const Affine& b) const {
    return {a.scale * b.scale, a.shift * b.scale + b.shift};
  }
};

using AffineItem = ScanItem<Affine, std::uint16_t, 3>;

/// All that the consumer saw of one element.
struct Seen {
  Affine exclusive;
  Affine inclusive;
  Affine value;
  std::uint32_t payload;
  std::uint32_t booleans;
  std::uint32_t maps;
  std::uint32_t consumes;
  bool operator==(const Seen&) const = default;
};

struct Outcome {
  std::vector<Seen> seen;
  Affine total;
  bool operator==(const Outcome&) const = default;
};

KOKKOS_INLINE_FUNCTION std::uint32_t booleansOf(const AffineItem& item) {
  return (item.head ? 1U : 0U) | (item.flags[0] ? 2U : 0U) | (item.flags[1] ? 4U : 0U) | (item.flags[2] ? 8U : 0U);
}

/// About one item in `headEvery` is a head; none if that is 0.
inline std::vector<AffineItem> randomItems(std::mt19937_64& random, std::size_t count, std::uint64_t headEvery) {
  std::vector<AffineItem> items(count);
  for (AffineItem& item : items) {
    const std::uint64_t bits = random();
    // Odd scales never multiply to zero, so every element bears on all later ones.
    item = {{random() | 1, random()},
            headEvery != 0 && random() % headEvery == 0,
            static_cast<std::uint16_t>(bits >> 8),
            {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0}};
  }
  return items;
}

inline Outcome scanSerially(const std::vector<AffineItem>& items, std::uint64_t segmentLength) {
  const Compose op;
  Outcome outcome{{}, op.identity()};
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool starts = items[i].head || (segmentLength != 0 && i % segmentLength == 0);
    const Affine before = starts ? op.identity() : outcome.total;
    outcome.total = op(before, items[i].value);
    outcome.seen.push_back({before, outcome.total, items[i].value, items[i].payload, booleansOf(items[i]), 1, 1});
  }
  return outcome;
}

template <class Value>
Value fetchTotal(const ExecSpace& exec, const Kokkos::View<const Value, DeviceSpace>& total) {
  Value value{};
  Kokkos::deep_copy(exec, value, total);
  exec.fence();
  return value;
}

/// Scans in memory that both the host and the device reach, and that is kept from call to call.
struct AffineScanner {
  static constexpr std::size_t kCapacity = 40'000;

  MirrorView<AffineItem> input{"input", kCapacity};
  MirrorView<Seen> output{"output", kCapacity};
  ScanState state;

  Outcome scan(const std::vector<AffineItem>& items, const ScanOptions& options) {
    const ExecSpace exec;
    AffineItem* in = input.data();
    Seen* out = output.data();
    std::copy(items.begin(), items.end(), in);
    std::fill_n(out, items.size(), Seen{});
    const auto total = singlePassScan(
        "test::affine", exec, items.size(), Compose{},
        KOKKOS_LAMBDA(std::uint64_t i) {
          ++out[i].maps;
          return in[i];
        },
        KOKKOS_LAMBDA(std::uint64_t i, const ScanPrefix<Affine>& prefix, const AffineItem& item) {
          out[i] = {prefix.exclusive, prefix.inclusive, item.value,         item.payload,
                    booleansOf(item), out[i].maps,      out[i].consumes + 1};
        },
        state, options);
    const Affine last = fetchTotal(exec, total);
    return {{out, out + items.size()}, last};
  }
};

}  // namespace tpczip::test
