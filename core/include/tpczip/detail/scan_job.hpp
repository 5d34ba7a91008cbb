#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tpczip/scan_types.hpp"

namespace tpczip::detail {

using ScanPolicy = Kokkos::TeamPolicy<ExecSpace, PassedAsArgument>;
using ScanTeam = ScanPolicy::member_type;

inline constexpr bool kScanRunsOnHost = Kokkos::SpaceAccessibility<ExecSpace, Kokkos::HostSpace>::accessible;

template <class Op>
using ScanValue = std::remove_cvref_t<decltype(std::declval<const Op&>().identity())>;

/// The flags of up to 32 items, one word for each flag.
template <int kFlagCount>
struct PackedFlags {
  static constexpr int kItems = 32;

  Kokkos::Array<std::uint32_t, kFlagCount> words{};

  KOKKOS_FUNCTION void set([[maybe_unused]] int item, [[maybe_unused]] const Kokkos::Array<bool, kFlagCount>& flags) {
    if constexpr (kFlagCount > 0) {
      for (int flag = 0; flag < kFlagCount; ++flag) words[flag] |= static_cast<std::uint32_t>(flags[flag]) << item;
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION Kokkos::Array<bool, kFlagCount> get([[maybe_unused]] int item) const {
    Kokkos::Array<bool, kFlagCount> flags{};
    if constexpr (kFlagCount > 0) {
      for (int flag = 0; flag < kFlagCount; ++flag) flags[flag] = (words[flag] >> item & 1U) != 0;
    }
    return flags;
  }
};

/// The caller's side of a scan. It lets the kernels treat a map that gives bare values like one that gives items.
template <class Op, class Map, class Consume>
struct ScanJob {
  using Value = ScanValue<Op>;
  using MapResult = std::remove_cvref_t<decltype(std::declval<const Map&>()(std::uint64_t{}))>;
  static constexpr bool kBareValues = std::is_convertible_v<MapResult, Value>;
  using Item = std::conditional_t<kBareValues, ScanItem<Value>, MapResult>;
  using Payload = decltype(Item::payload);
  static constexpr int kFlagCount = static_cast<int>(decltype(Item::flags)::size());
  using Flags = PackedFlags<kFlagCount>;
  static constexpr bool kHasPayload = !std::is_empty_v<Payload>;
  static constexpr std::size_t kItemBytes = sizeof(Value) + (kHasPayload ? sizeof(Payload) : 0);

  static_assert(std::is_same_v<Item, ScanItem<Value, Payload, kFlagCount>>,
                "the map must give the operator's type, or a ScanItem of it");
  static_assert(std::is_trivially_copyable_v<Item>, "values and payloads must be trivially copyable");

  Op op;
  Map map;
  Consume consume;
  std::uint64_t count;
  std::uint64_t segmentLength;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Item load(std::uint64_t index) const {
    if constexpr (kBareValues) {
      return Item{static_cast<Value>(map(index))};
    } else {
      return map(index);
    }
  }

  /// Hands the item to the consumer, and returns its inclusive prefix.
  KOKKOS_FORCEINLINE_FUNCTION Value store(std::uint64_t index, const Value& exclusive, const Item& item) const {
    const ScanPrefix<Value> prefix{exclusive, op(exclusive, item.value)};
    if constexpr (kBareValues) {
      consume(index, prefix, item.value);
    } else {
      consume(index, prefix, item);
    }
    return prefix.inclusive;
  }

  /// How far the next start of a fixed-length segment is from `index`, or `limit` if that is nearer.
  [[nodiscard]] KOKKOS_FUNCTION int stepsToFixedStart(std::uint64_t index, int limit) const {
    if (segmentLength == 0) return limit;
    const std::uint64_t past = index % segmentLength;
    return static_cast<int>(Kokkos::min<std::uint64_t>(past == 0 ? 0 : segmentLength - past, limit));
  }

  /// How many elements the tile that starts at `first` has.
  [[nodiscard]] KOKKOS_FUNCTION int tileLength(std::uint64_t first, int tileSize) const {
    return static_cast<int>(Kokkos::min<std::uint64_t>(count - first, tileSize));
  }
};

/// What `takeScratch` needs at most.
template <class T>
constexpr std::size_t scratchBytes(std::size_t count) {
  return count * sizeof(T) + alignof(T);
}

template <class T>
KOKKOS_FUNCTION T* takeScratch(const ScanTeam& team, int level, int count) {
  return static_cast<T*>(team.team_scratch(level).get_shmem_aligned(count * sizeof(T), alignof(T)));
}

}  // namespace tpczip::detail
