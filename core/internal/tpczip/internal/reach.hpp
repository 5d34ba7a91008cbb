#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tpczip/columns.hpp"

// The index for selections: for each block of attached clusters, where the tracks go that start in it.
// docs/specs/ans-format.md defines it.
namespace tpczip::detail {

inline constexpr std::uint32_t kReachBlockClusters = 32768;
/// A smaller frame has too few blocks for a selection to skip any.
inline constexpr std::uint64_t kFewestClustersWithReach = 4 * kReachBlockClusters;

/// The words of a block's entry. They are all 0 if no track starts in it.
enum ReachWord : std::uint8_t {
  lowSectorsWord,
  highSectorsAndSumWord,  ///< The sum of the positions' hashes lies above the last four sectors.
  beforeEndWord,          ///< How long before the last possible time the earliest cluster is.
  latestWord,
  kReachWords
};
inline constexpr std::uint32_t kLowSectors = 32;
inline constexpr std::uint32_t kHighSectors = kSectors - kLowSectors;
/// Of a checksum after the entries: that of a recoded frame's wrapping, and the seal.
inline constexpr std::uint32_t kReachSealWords = 2;

/// Without the checksum that seals them. 0 for a frame that gets no index.
inline std::uint64_t reachWordsOf(const FrameHeader& header) {
  if (header.nStoredClusters() < kFewestClustersWithReach) return 0;
  return kReachWords * (header.nAttachedClusters / kReachBlockClusters + 1);
}

/// The most that a frame with this header has, however it is stored.
inline std::uint64_t mostStoredReachWords(const FrameHeader& header) {
  return reachWordsOf({.nAttachedClusters = header.nStoredClusters()}) + 2 * kReachSealWords;
}

/// Like `reachOf`, for the bytes of a recoded frame with this header. `own` are its stored columns.
std::vector<std::uint32_t> reachOfRecoded(const ExecSpace& exec, const FrameHeader& header,
                                          const DeviceCompressedFrame& own,
                                          const DeviceView<const std::uint8_t>& coded);

/// Whether `reach`, as `reachOf` gives it, is intact, and belongs to this header and to the bytes of the encoding `ans`
/// that end in `ansChecksum`.
bool isReachOf(const FrameHeader& header, std::uint64_t ansChecksum, std::span<const std::uint32_t> reach);

}  // namespace tpczip::detail
