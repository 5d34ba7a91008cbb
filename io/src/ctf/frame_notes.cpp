#include "ctf/frame_notes.hpp"

#include <algorithm>
#include <bit>

#include "ctf/word_list.hpp"
#include "o2/o2_file.hpp"

namespace tpczip::detail::ctf {
namespace {

Conditions conditionsRecordedIn(const Entry& entry) {
  return entry.isBlank ? Conditions{} : knownConditions(entry.header.solenoidBz, entry.header.maxTimeBin);
}

}  // namespace

// A frame has at most 2^30 clusters, so its counts fit.
FrameNote FrameNote::of(const CompressedFrameInfo& frame) {
  const FrameHeader& header = frame.header;
  const Witnesses witnesses = frame.witnesses.value_or(Witnesses{});
  return {.digest = header.digest,
          .flags = kHasDigest | (frame.witnesses ? kHasWitnesses : 0),
          .trackModel = header.trackModel,
          .solenoidBz = std::bit_cast<std::uint32_t>(header.solenoidBz),
          .maxTimeBin = header.maxTimeBin,
          .nLostClusters = static_cast<std::uint32_t>(header.nLostClusters),
          .nClampedClusters = static_cast<std::uint32_t>(header.nClampedClusters),
          .nWitnesses = static_cast<std::uint32_t>(witnesses.nWitnesses),
          .nOffCentre = static_cast<std::uint32_t>(witnesses.nOffCentre),
          .nControlWitnesses = static_cast<std::uint32_t>(witnesses.nControlWitnesses),
          .nControlOffCentre = static_cast<std::uint32_t>(witnesses.nControlOffCentre)};
}

CompressedFrameInfo FrameNote::infoOf(const Entry& entry) const {
  CompressedFrameInfo info{.header = entry.header, .verified = true};
  FrameHeader& header = info.header;
  const Conditions recorded = conditionsRecordedIn(entry);
  header.solenoidBz = recorded.solenoidBz.value_or(std::bit_cast<float>(solenoidBz));
  header.maxTimeBin = recorded.maxTimeBin.value_or(maxTimeBin);
  if (header.hasO2Model()) header.trackModel = trackModel;
  if (header.hasO2Model() != entry.header.hasO2Model()) failFile("is damaged: its note has the wrong track model");
  header.digest = digest;
  header.nLostClusters = nLostClusters;
  header.nClampedClusters = nClampedClusters;
  if ((flags & kHasWitnesses) != 0)
    info.witnesses = Witnesses{nWitnesses, nOffCentre, nControlWitnesses, nControlOffCentre};
  info.lacksDigest = (flags & kHasDigest) == 0;
  info.isInRest = true;
  return info;
}

std::vector<FrameNote> withoutFindings(CtfFile& file, const std::vector<FrameNote>& notes) {
  std::vector<FrameNote> bare;
  FrameNote last;
  for (const FrameNote& note : notes) {
    const Entry entry = file.describe(bare.size());
    const Conditions recorded = conditionsRecordedIn(entry);
    if (entry.header.hasO2Model()) last.trackModel = note.trackModel;
    if (!recorded.solenoidBz) last.solenoidBz = note.solenoidBz;
    if (!recorded.maxTimeBin) last.maxTimeBin = note.maxTimeBin;
    bare.push_back(last);
  }
  return bare;
}

FrameNotes::FrameNotes(const std::vector<bool>& stays, const std::vector<FrameNote>& notes) {
  for (std::uint64_t entry = 0; entry < stays.size(); ++entry) {
    if (!stays[entry]) continue;
    const bool repeats = !runs_.empty() && runs_.back().end == entry && runs_.back().note == notes.at(entry);
    if (!repeats) runs_.push_back({entry, entry, notes.at(entry)});
    ++runs_.back().end;
  }
}

FrameNotes::FrameNotes(const Words& words) {
  std::uint64_t end = 0;
  for (WordReader reader(words); !reader.isOver();) {
    const std::uint64_t first = end + reader.next<std::uint32_t>();
    end = first + reader.next<std::uint32_t>();
    runs_.push_back({first, end, reader.next<FrameNote>()});
  }
}

Words FrameNotes::words() const {
  Words words;
  std::uint64_t end = 0;
  for (const Run& run : runs_) {
    words.push_back(static_cast<std::uint32_t>(run.first - end));
    words.push_back(static_cast<std::uint32_t>(run.end - run.first));
    append(words, run.note);
    end = run.end;
  }
  return words;
}

const FrameNote* FrameNotes::find(std::uint64_t entry) const {
  const auto run = std::ranges::upper_bound(runs_, entry, {}, &Run::end);
  return run != runs_.end() && run->first <= entry ? &run->note : nullptr;
}

}  // namespace tpczip::detail::ctf
