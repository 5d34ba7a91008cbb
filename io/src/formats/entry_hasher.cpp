#include "formats/entry_hasher.hpp"

#include <utility>

#include "ctf/archive.hpp"
#include "formats/baggage.hpp"
#include "tpczip/internal/counting_words.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail {

EntryHasher::EntryHasher(Source& origin, std::vector<std::uint64_t>& hashes, unsigned threads)
    : origin_(origin), file_(origin.ctfFile()), others_(file_), hashes_(hashes), threads_(threads) {
  if (file_ != nullptr && !file_->hasTpc())
    failFile(origin.path() + ": has no data of the TPC, and so no frames for a new CTF file");
}

SinkMemory EntryHasher::examine(const std::string& /*name*/) {
  return {file_ != nullptr && !origin_.info().isFromO2 ? ctf::kRestMemoryBytes : 0, 0};
}

void EntryHasher::fetch(FrameData& frame) {
  KnownLabels known = origin_.knownLabelsOf(frame.name);
  ctf::NewEntry& entry = baggageOf(frame).newEntry;
  entry = {{known.run.value_or(0), known.creationTime.value_or(0), known.firstOrbit.value_or(0), known.tfCounter,
            file_ != nullptr ? known.detectors : kBitOfTpc, known.firstOrbitTrig},
           std::move(known.triggers)};
  if (file_ == nullptr) return;
  const O2Counters counters = file_->counters(ctf::entryOfFrame(frame.name));
  entry.rows = std::min(counters.nSliceRows, kSectorRows);
  entry.isBlank = counters.isBlank();
}

void EntryHasher::prepare(FrameData& frame) { baggageOf(frame).newEntry.takeColumns(frame.columns, threads_); }

void EntryHasher::write(FrameData& frame) {
  Hasher hasher;
  hasher.add(&baggageOf(frame).newEntry.hash, sizeof(std::uint64_t));
  others_.forEachBranch(frame.name, [&](const std::string& branch, std::uint64_t bytes, const auto& give) {
    hasher.add(branch.data(), branch.size());
    hasher.add(&bytes, sizeof bytes);
    give([&](std::span<const std::uint8_t> piece) { hasher.add(piece.data(), piece.size()); });
  });
  hashes_.push_back(hasher.hash());
}

void EntryHasher::describe(ctf::TreeShape& shape) const {
  others_.addBranchesTo(shape);
  addBranchesOfTpc(shape);
}

void EntryHasher::accountForRoot() {
  ctf::TreeShape shape;
  describe(shape);
  if (const std::vector<std::string> lost = others_.leftOutOf(shape); !lost.empty())
    failFile(origin_.path() + ": a new CTF file has no place for " + joined(lost));
}

}  // namespace tpczip::detail
