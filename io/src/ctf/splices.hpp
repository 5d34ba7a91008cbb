#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ctf/literal_runs.hpp"
#include "ctf/tpc_branches.hpp"

namespace tpczip::detail::ctf {

/// A stretch of a compressed basket that follows from a payload. Archives hold it as it lies in memory.
struct Splice {
  std::uint64_t offset;  ///< In the file.
  std::uint32_t bytes;
  std::uint32_t block;
  std::uint32_t start;  ///< The first of the payload's bytes that it codes, in the file's order.
  std::uint32_t count;
  std::uint32_t code;         ///< As in LiteralRun.
  std::uint32_t skippedBits;  ///< The first ones of the code, which lie in the byte before `offset`.
};

/// Some splices of one frame, and their codes. docs/specs/ctf-format.md has the layout of their words.
struct Splices {
  std::vector<CodeLengths> codes;
  std::vector<Splice> list;

  void add(const Splices& more);
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] Words words() const;
};

/// The compressed record of a basket, and its runs.
class SplicedRecord {
 public:
  SplicedRecord(const RootFile& file, std::uint64_t offset);

  /// Those of the payload that has `bytes` from `start` on in the content. Each is proven to give the file's bytes.
  [[nodiscard]] Splices splicesOf(std::uint32_t block, std::uint64_t start, std::uint64_t bytes) const;
  /// About how many bytes of the file so many of the content take.
  [[nodiscard]] std::uint64_t storedBytesOf(std::uint64_t bytes) const {
    return bytes * stored_.size() / unpacked_.content.size();
  }

 private:
  std::uint64_t storedAt_ = 0;
  std::vector<std::uint8_t> stored_;
  UnpackedRecord unpacked_;  ///< Its runs are in the order of the content.
  std::uint32_t longestRun_ = 0;
};

struct SplicedBytes {
  std::uint64_t offset;
  std::vector<std::uint8_t> bytes;
};

/// What a frame's splices give. Throws if they do not fit the payloads.
std::vector<SplicedBytes> remakeSplices(const Words& splices, const std::vector<Payload>& payloads);

}  // namespace tpczip::detail::ctf
