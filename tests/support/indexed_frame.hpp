#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "coders/method2/layout.hpp"
#include "support/resealed.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/excerpt.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::test {

/// A frame in the encoding `ans` and its index for selections, as a file holds them.
struct IndexedFrame {
  FrameHeader header;
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint32_t> reach;

  static IndexedFrame of(const DeviceCompressedFrame& columns, Workspace& workspace) {
    const ExecSpace exec;
    Bytes<DeviceSpace> coded;
    encodeAns(exec, columns, workspace, coded);
    return {columns.header, detail::Context(exec, workspace).vectorOf(coded.view), reachOf(exec, columns, coded.view)};
  }

  struct Outcome {
    bool wasExcerpt = false;  ///< If not, nothing was decoded.
    std::uint64_t bytesRead = 0;
    std::vector<std::uint32_t> tracks;
  };

  Outcome select(const DecompressionSettings& settings, Workspace& workspace, DeviceFrame& frame) const {
    const ExecSpace exec;
    Outcome outcome;
    const auto read = [&](std::uint64_t offset, std::span<std::uint8_t> target) {
      std::copy_n(&bytes.at(offset + target.size() - 1) + 1 - target.size(), target.size(), target.begin());
      outcome.bytesRead += target.size();
    };
    Bytes<MirrorSpace> onHost;
    const auto excerpt = detail::readExcerpt(exec, header, reach, settings.filters, {bytes.size(), read}, onHost);
    if (!excerpt) return outcome;
    Bytes<DeviceSpace> coded;
    toDevice(exec, onHost, coded);
    DeviceCompressedFrame columns;
    detail::decompressExcerpt(exec, *excerpt, coded.view, settings, workspace, columns, frame, outcome.tracks);
    outcome.wasExcerpt = true;
    return outcome;
  }

  /// Makes all checksums right again, so that a change reaches the decoder proper.
  void reseal() {
    resealBlocks();
    bytes = resealed(bytes);
    const ExecSpace exec;
    Workspace workspace;
    const detail::Context context(exec, workspace);
    const DeviceView<std::uint8_t> coded("resealed", bytes.size());
    context.copyToDevice(coded, bytes.data());
    DeviceCompressedFrame columns;
    columns.allocate(exec, header);
    context.copyToDevice(detail::viewAs<std::uint8_t>(columns.reach), reach.data());
    columns.knowsReach = true;
    reach = reachOf(exec, columns, coded);
  }

 private:
  void resealBlocks() {
    namespace ans = detail::ans;
    std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    const auto shareOf = [&](std::uint64_t begin, std::uint64_t end) {
      std::uint64_t sum = 0;
      for (; begin < std::min<std::uint64_t>(end, words.size()); ++begin) sum += ans::checksumTerm(words[begin], begin);
      return sum;
    };
    ans::Prologue prologue{};
    std::memcpy(&prologue, bytes.data(), sizeof(prologue));
    const ans::method2::Sections sections(prologue.tableBytes, ans::method2::BlockCounts(header));
    if (sections.blocks > bytes.size()) return;
    std::uint64_t start = sections.blocks / sizeof(std::uint64_t);
    for (std::size_t at = sections.index; at < sections.headChecksum; at += sizeof(ans::method2::IndexEntry)) {
      ans::method2::IndexEntry entry{};
      std::memcpy(&entry, &bytes[at], sizeof(entry));
      words[at / sizeof(std::uint64_t)] = shareOf(start, entry.end);
      start = entry.end;
    }
    words[sections.headChecksum / sizeof(std::uint64_t)] = shareOf(0, sections.headChecksum / sizeof(std::uint64_t));
    std::memcpy(bytes.data(), words.data(), bytes.size());
  }
};

}  // namespace tpczip::test
