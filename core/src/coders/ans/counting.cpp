#include "coders/ans/counting.hpp"

#include "coders/ans/block_walk.hpp"
#include "coders/ans/tables.hpp"

namespace tpczip::detail::ans {
namespace {

template <U32 kLaneCount>
struct SymbolCounter {
  static constexpr U32 kWidth = kLaneCount;
  static constexpr bool kDecodes = false;

  U32* counts;
  U32 active;

  KOKKOS_FUNCTION void beginStep(U32 /*step*/, U32 activeLanes) { active = activeLanes; }

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& symbolOf) {
    constexpr std::size_t kFirstEntry = std::size_t{firstTable(kField)} * kTableStride;
    const auto symbols = lanesOf<kWidth>(symbolOf);
    const auto entries = lanesOf<kWidth>([&](auto l) { return contextOf(l) * kTableStride + symbols[l]; });
    U32* const fieldCounts = counts + kFirstEntry;
    if constexpr (kWidth == 1) {
      Kokkos::atomic_inc(fieldCounts + entries[0]);
    } else {
      const U32 lanes = active;
      TPCZIP_UNROLL(8)
      for (U32 lane = 0; lane < lanes; ++lane) ++fieldCounts[entries[lane]];
    }
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& valueOf) {
    return lanesOf<kWidth>([&](auto l) { return lowBits(valueOf(l), countOf(l)); });
  }
};

/// The sample is the start of every lane, so that it covers all sectors and rows. More entries would gain about 0.5%.
template <class Stream>
U32 sampledSteps(const Stream& stream) {
  constexpr U32 kWantedEntries = 60000;
  constexpr U32 kStepsAtATime = HostShape::kTileSteps;
  const U32 lanes = greater(divideUp(stream.count(), Stream::kLaneLength), 1U);
  return divideUp(divideUp(kWantedEntries, lanes), kStepsAtATime) * kStepsAtATime;
}

template <class Stream>
struct CountJob {
  template <class Shape>
  using Memory = BlockWalk<Shape, Stream, SymbolCounter>;

  Stream stream;
  U32 steps;
  UnmanagedView<U32> histograms;
  U32 histogramCount;

  template <class Shape>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Shape& shape, Memory<Shape>& walk, U32 worker, U32 index) const {
    U32* const counts = slice(histograms, worker % histogramCount * kTableEntries, kTableEntries).data();
    const Block block = Block::of(stream, index);
    walk.run(shape, stream, block, lesser(block.steps(), steps),
             [&](auto& coder, U32 /*firstLane*/) { coder = {counts, 0}; });
  }
};

void addHistograms(const Context& context, UnmanagedView<U32> histograms, U32 count) {
  if (count == 1) return;
  forEach(
      context, "tpczip::ans::addHistograms", kTableEntries, KOKKOS_LAMBDA(std::size_t entry) {
        U32 sum = 0;
        for (U32 copy = 0; copy < count; ++copy) sum += histograms(copy * kTableEntries + entry);
        histograms(entry) = sum;
      });
}

}  // namespace

UnmanagedView<U32> countSymbols(const Context& context, const Streams& streams, const EncodingScratch& scratch) {
  const TimedRegion region = context.region("ansCount");
  const UnmanagedView<U32> counts = scratch.histograms;
  const auto histogramCount = static_cast<U32>(counts.size() / kTableEntries);
  context.fill(counts, 0);
  streams.forEach([&]<class Stream>(const Stream& stream) {
    forEachBlock(context, "tpczip::ans::count", Block::countIn(stream), scratch.workerMemory,
                 CountJob<Stream>{stream, sampledSteps(stream), counts, histogramCount});
  });
  addHistograms(context, counts, histogramCount);
  return slice(counts, 0, kTableEntries);
}

}  // namespace tpczip::detail::ans
