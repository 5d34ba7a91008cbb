#include "ctf/frame_decoding.hpp"

#include <numeric>

#include "ctf/block_coding.hpp"
#include "system/workers.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr std::size_t kTrackLengthsBlock = 21;
constexpr std::size_t kRowLengthsBlock = 22;

/// Completes the block's record with what only decoding shows.
void decodeInto(CtfFrame& frame, std::size_t block, const DictionaryCounts& external, const BlockValues& values) {
  BlockRecord& record = frame.entry.blocks[block];
  const Words& payload = frame.payloads[block].words;
  within(blockPlace(block), [&] {
    frame.tables[block] = tableOf(record, payload, external[block]);
    record.idleWords = decodeBlock(record, payload, *frame.tables[block], values);
  });
}

Words decodedWords(CtfFrame& frame, std::size_t block, const DictionaryCounts& external) {
  Words values(frame.entry.blocks[block].count);
  decodeInto(frame, block, external, BlockValues(values));
  return values;
}

/// Coded values can take no bits at all, so a block's length does not bound its count. These sums do.
Words checkedLengths(CtfFrame& frame, std::size_t block, const DictionaryCounts& external, std::uint64_t clusters) {
  const BlockRecord& record = frame.entry.blocks[block];
  if (block == kTrackLengthsBlock && record.count > frame.entry.payloadBytes())
    failFile(blockPlace(block) + ": is damaged: the frame has more tracks than bytes");
  Words lengths = decodedWords(frame, block, external);
  const std::uint64_t sum = std::accumulate(lengths.begin(), lengths.end(), std::uint64_t{0});
  if (sum != clusters)
    failFile(blockPlace(block) + ": is damaged: it adds up to " + std::to_string(sum) + ", but the header says " +
             std::to_string(clusters));
  return lengths;
}

void prepare(const ExecSpace& exec, FrameDecoding& job, const DictionaryCounts& external) {
  const FrameHeader& header = job.frame.entry.header;
  const Words tracks = checkedLengths(job.frame, kTrackLengthsBlock, external, header.nAttachedClusters);
  Words rows = checkedLengths(job.frame, kRowLengthsBlock, external, header.nUnattachedClusters);
  rows.resize(kSectorRows);
  job.frame.triggers = triggersOf(job.frame, external);
  job.columns.allocate(exec, header);
  BlockValues(job.columns, kTrackLengthsBlock, false).store(0, tracks);
  BlockValues(job.columns, kRowLengthsBlock, false).store(0, rows);
}

}  // namespace

Triggers triggersOf(CtfFrame& frame, const DictionaryCounts& external) {
  if (frame.entry.blocks.size() != kBlocksWithTriggers) return {};
  std::array<Words, 3> stored;
  for (std::size_t column = 0; column < stored.size(); ++column)
    stored[column] = decodedWords(frame, kColumnBlocks + column, external);
  return triggersMeantBy(std::move(stored), frame.entry.labels.firstOrbitTrig);
}

Triggers triggersMeantBy(std::array<Words, 3> stored, std::uint32_t firstOrbit) {
  Triggers triggers{std::move(stored), {}, {}, {}};
  const auto& [orbitSteps, crossings, types] = triggers.stored;
  std::uint32_t orbit = firstOrbit;
  std::uint32_t crossing = 0;
  for (std::size_t index = 0; index < types.size(); ++index) {
    orbit += orbitSteps[index];
    crossing = (orbitSteps[index] == 0 ? crossing : 0) + crossings[index];
    triggers.orbit.push_back(orbit);
    triggers.crossing.push_back(crossing & 0xFFF);
    triggers.type.push_back(types[index] & 7);
  }
  return triggers;
}

void decodeFrames(const ExecSpace& exec, std::span<FrameDecoding> frames, const DictionaryCounts& external,
                  unsigned threads) {
  struct Job {
    FrameDecoding* frame;
    std::size_t block;
    std::exception_ptr error;
  };
  std::vector<Job> jobs;
  for (FrameDecoding& frame : frames) {
    try {
      if (frame.error) continue;
      prepare(exec, frame, external);
      for (std::size_t block = 0; block < kTrackLengthsBlock; ++block) jobs.push_back({&frame, block, nullptr});
    } catch (const Error&) {
      frame.error = std::current_exception();
    }
  }
  // The longest first, so that none is left running alone at the end.
  std::ranges::stable_sort(jobs, std::greater{},
                           [](const Job& job) { return job.frame->frame.entry.blocks[job.block].count; });
  runJobs(jobs.size(), threads, [&](std::size_t index, unsigned /*worker*/) {
    auto& [frame, block, error] = jobs[index];
    try {
      decodeInto(frame->frame, block, external, {frame->columns, block, frame->frame.entry.dictionary.combined});
    } catch (const Error&) {
      error = std::current_exception();
    }
  });
  for (const Job& job : jobs) {
    if (!job.frame->error) job.frame->error = job.error;
  }
}

}  // namespace tpczip::detail::ctf
