#pragma once

#include <array>
#include <map>
#include <span>

#include "simulate/simulate.hpp"
#include "tpczip/codec.hpp"

// Random bytes would not pass the first count check, so the decoders' fuzzers read their input as changes to a valid
// frame. They run on the host alone.
namespace tpczip::test {

/// Hands out the fuzzer's bytes, and zeros after them.
class Changes {
 public:
  Changes(const std::uint8_t* data, std::size_t size) : rest_(data, size) {}

  [[nodiscard]] bool left() const { return !rest_.empty(); }

  std::uint32_t take(int bytes) {
    std::uint32_t value = 0;
    for (; bytes > 0 && left(); --bytes, rest_ = rest_.subspan(1)) value = value << 8 | rest_.front();
    return value;
  }

  void applyTo(std::span<std::uint8_t> bytes) {
    while (left() && !bytes.empty()) {
      const std::size_t at = take(2) % bytes.size();
      bytes[at] ^= take(1);
    }
  }

 private:
  std::span<const std::uint8_t> rest_;
};

struct ValidFrame {
  DeviceCompressedFrame columns;
  Bytes<DeviceSpace> coded;
};

struct FuzzFixture {
  ExecSpace exec;
  Workspace host{Kernels::host};
  Workspace team{Kernels::team};
  std::map<std::uint32_t, ValidFrame> validFrames;
  DeviceCompressedFrame columns;
  DeviceFrame decoded;

  static FuzzFixture& instance() {
    static const Kokkos::ScopeGuard kokkos;
    static FuzzFixture fixture;
    return fixture;
  }

  /// A small frame, with settings chosen by one byte. Each is made once, since that takes longer than decoding it.
  const ValidFrame& valid(Changes& changes) {
    constexpr std::array kOrders{SortOrder::time, SortOrder::pad, SortOrder::zTimePad};
    const std::uint32_t choice = changes.take(1) % 12;
    const auto [entry, isNew] = validFrames.try_emplace(choice);
    if (!isNew) return entry->second;
    HostFrame original;
    detail::simulate({.clusters = 400}, 0, original);
    compress(exec, original, {(choice & 1) == 0, (choice & 2) == 0, true, kOrders.at(choice / 4), Rejection::A}, host,
             entry->second.columns);
    encodeAns(exec, entry->second.columns, host, entry->second.coded);
    return entry->second;
  }

  Workspace& workspace(Changes& changes) { return changes.take(1) % 2 == 0 ? host : team; }
};

}  // namespace tpczip::test
