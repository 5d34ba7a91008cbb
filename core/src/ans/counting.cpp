#include "ans/counting.hpp"

#include "ans/blocks.hpp"
#include "ans/tables.hpp"

namespace tpczip::detail::ans {
namespace {

constexpr U32 kMostSymbols = 8;
/// Teams share a histogram, with atomics. Several of them spread the traffic on the common symbols.
constexpr U32 kMostTeamHistograms = 32;

template <U32 kLaneCount>
struct SymbolCounter {
  static constexpr U32 kWidth = kLaneCount;
  static constexpr bool kDecodes = false;

  U32* counts;
  U32 firstField;
  U32 active;
  U32 rawBits[kMostSymbols];

  KOKKOS_FUNCTION void beginStep(U32 /*step*/, U32 activeLanes) { active = activeLanes; }

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& symbolOf) {
    constexpr std::size_t kFirstEntry = std::size_t{firstTable(kField)} * kAlphabet;
    const auto symbols = lanesOf<kWidth>(symbolOf);
    const auto entries = lanesOf<kWidth>([&](auto l) { return contextOf(l) * kAlphabet + symbols[l]; });
    U32* const fieldCounts = counts + kFirstEntry;
    if constexpr (kWidth == 1) {
      Kokkos::atomic_inc(fieldCounts + entries[0]);
    } else {
      const U32 lanes = active;
      for (U32 lane = 0; lane < lanes; ++lane) ++fieldCounts[entries[lane]];
    }
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& valueOf) {
    const auto lengths = lanesOf<kWidth>(countOf);
    U32 sum = 0;
    for (U32 lane = 0; lane < kWidth; ++lane) sum += lengths[lane] & (lane < active ? ~U32{0} : 0);
    rawBits[kField - firstField] += sum;
    return lanesOf<kWidth>([&](auto l) { return lowBits(valueOf(l), lengths[l]); });
  }
};

template <class Stream>
struct CountJob {
  template <class Crew>
  using Memory = BlockWalk<Crew, Stream, SymbolCounter>;

  Stream stream;
  U32* histograms;
  U32 histogramCount;
  U64* rawBits;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, Memory<Crew>& walk, U32 worker, U32 block) const {
    U32* const counts = histograms + worker % histogramCount * kTableEntries;
    walk.run(crew, stream, Block::of(stream, block),
             [&](auto& coder, U32 /*firstLane*/) { coder = {counts, Stream::kFirstField, 0, {}}; });
    crew.across(Memory<Crew>::kCoders, [&](U32 index) {
      for (U32 field = 0; field < Stream::kSymbols; ++field) {
        Kokkos::atomic_add(rawBits + Stream::kFirstField + field, U64{walk.coder(index).rawBits[field]});
      }
    });
  }
};

void addHistograms(const Launcher& launcher, U32* histograms, U32 count) {
  if (count == 1) return;
  forEach(
      launcher, "tpczip::ans::addHistograms", kTableEntries, KOKKOS_LAMBDA(std::size_t entry) {
        U32 sum = 0;
        for (U32 copy = 0; copy < count; ++copy) sum += histograms[copy * kTableEntries + entry];
        histograms[entry] = sum;
      });
}

}  // namespace

Counts countSymbols(const Launcher& launcher, const Streams& streams) {
  const Stage stage = launcher.stage("ansCount");
  U32 workers = 0;
  streams.forEach(
      [&](const auto& stream) { workers = greater(workers, blockWorkers(launcher, Block::countIn(stream))); });
  const U32 histogramCount = launcher.teams() ? lesser(workers, kMostTeamHistograms) : workers;
  const Counts counts{launcher.zeroedScratch<U32>("histograms", histogramCount * kTableEntries),
                      launcher.zeroedScratch<U64>("fieldBits", kFields)};
  streams.forEach([&]<class Stream>(const Stream& stream) {
    forEachBlock(launcher, "tpczip::ans::count", Block::countIn(stream),
                 CountJob<Stream>{stream, counts.symbols, histogramCount, counts.rawBits});
  });
  addHistograms(launcher, counts.symbols, histogramCount);
  return counts;
}

}  // namespace tpczip::detail::ans
