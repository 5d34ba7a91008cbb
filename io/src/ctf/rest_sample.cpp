#include "ctf/rest_sample.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ctf/archive_layout.hpp"

namespace tpczip::detail::ctf {

std::uint64_t codedBytesOf(const Entry& entry) {
  std::uint64_t bytes = entry.payloadBytes();
  for (const BlockRecord& block : entry.blocks) bytes -= sizeof(std::uint32_t) * block.dictionaryWords;
  return bytes;
}

RestSample cutDownToSample(ArchivePlan& plan, CtfFile& file) {
  constexpr std::uint64_t kWindows = 128;
  constexpr std::uint64_t kWindowBytes = std::uint64_t{128} << 10;
  const std::uint64_t size = file.root().size();
  std::uint64_t ofFrames = 0;
  for (std::uint64_t index = 0; index < plan.stays.size(); ++index)
    ofFrames += plan.stays[index] ? codedBytesOf(file.describe(index)) : 0;
  std::uint64_t rest = 0;
  betweenCuts(plan.cuts, size, [&](std::uint64_t /*offset*/, std::uint64_t bytes) { rest += bytes; });
  if (rest <= kWindows * kWindowBytes)
    return {.bytes = rest, .bytesOfFrames = ofFrames, .windows = 1, .sampledBytes = rest};

  // The windows lie in the rest as if its stretches were joined, each at the start of a step.
  const std::uint64_t step = rest / kWindows;
  std::vector<Cut> wider;
  std::uint64_t keptUpTo = 0;
  std::uint64_t before = 0;
  betweenCuts(plan.cuts, size, [&](std::uint64_t offset, std::uint64_t bytes) {
    for (std::uint64_t window = before / step; window < kWindows && window * step < before + bytes; ++window) {
      const std::uint64_t from = std::max(window * step, before);
      const std::uint64_t to = std::min(window * step + kWindowBytes, before + bytes);
      if (from >= to) continue;
      wider.push_back({keptUpTo, offset + (from - before) - keptUpTo});
      keptUpTo = offset + (to - before);
    }
    before += bytes;
  });
  wider.push_back({keptUpTo, size - keptUpTo});
  plan.cuts = std::move(wider);
  return {.bytes = rest, .bytesOfFrames = ofFrames, .windows = kWindows, .sampledBytes = kWindows * kWindowBytes};
}

}  // namespace tpczip::detail::ctf
