#pragma once

#include "coders/method2/blocks_team.hpp"
#include "coders/method2/model/attached.hpp"
#include "coders/method2/model/counts.hpp"
#include "coders/method2/model/unattached.hpp"

#ifndef TPCZIP_GPU
#include "coders/method2/blocks_host.hpp"
#endif

// A stream's model is written once, for both directions and for any number of lanes side by side. For each field it has
// `ask`, which gives the context and the symbol, and `take`, which gets the symbol back and codes any raw bits. To a
// decoder the entries are all 0, so what the model works out from them is dead code.
namespace tpczip::detail::ans::method2 {

/// Calls job(shape, streamTasks, task) for each task of a TaskList, all in one launch: a block is a long chain of
/// steps, so on a GPU a few take as long as thousands. In the `host` shape, a task may have up to kMostBlocks in hand,
/// and the workers share out `workerMemory`.
template <U32 kMostBlocks, class List, class Job>
void forEachBlock(const Context& context, const char* label, const List& tasks,
                  [[maybe_unused]] UnmanagedView<U8> workerMemory, const Job& job) {
#ifndef TPCZIP_GPU
  if (context.kernels() == Kernels::host)
    return forEachBlockOnHost<kMostBlocks>(context, label, tasks, workerMemory, job);
#endif
  forEachBlockInTeams(context, label, tasks, job);
}

/// What the coders of both directions give a model: the entries of the step at hand.
template <class Shape, bool kReads>
class CoderBase {
 public:
  using V = typename Shape::Numbers;
  static constexpr bool kDecodes = kReads;

  TPCZIP_LANE_FUNCTION CoderBase(const Shape& shape, const Parameters& parameters)
      : shape_(&shape), parameters_(&parameters) {}

  TPCZIP_LANE_FUNCTION void beginStep(U16* entries) { entries_ = entries; }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V known() const { return shape_->load(entries_ + kKnownWord * kLanes); }
  TPCZIP_LANE_FUNCTION V operator[](U32 word) const { return kDecodes ? V(0) : shape_->load(entries_ + word * kLanes); }
  TPCZIP_LANE_FUNCTION void set(U32 word, const V& numbers) const {
    if constexpr (kDecodes) shape_->store(entries_ + word * kLanes, numbers);
  }

  [[nodiscard]] TPCZIP_LANE_FUNCTION bool any(const V& mask) const { return shape_->any(mask); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION const Parameters& parameters() const { return *parameters_; }
  /// A row of lanes that only an encoder has.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V given(UnmanagedView<const U16> rows, U32 first) const {
    return kDecodes ? V(0) : shape_->load(&rows(first));
  }

 protected:
  const Shape* shape_;

 private:
  const Parameters* parameters_;
  U16* entries_ = nullptr;
};

/// A block on its way through the model.
template <class Stream, class Coder>
struct Walker {
  Block block;
  Coder coder;
  typename Stream::template Model<Coder> model{};

  template <U32 kField>
  TPCZIP_LANE_FUNCTION void ask() {
    constexpr auto kOwn = static_cast<Field>(kField);
    if constexpr (kField <= Stream::kLastField) coder.template ask<kOwn>(model.ask(Of<kOwn>{}, coder));
  }

  template <U32 kField>
  TPCZIP_LANE_FUNCTION void take() {
    constexpr auto kOwn = static_cast<Field>(kField);
    model.take(Of<kOwn>{}, coder, coder.template symbol<kOwn>());
  }
};

/// Codes a step's fields from kField on. The blocks take short turns, so that a processor can overlap one's chain of
/// dependent instructions with another's.
template <U32 kField, class Stream, class Coder>
TPCZIP_LANE_FUNCTION void codeFields(Walker<Stream, Coder>* walkers, U32 count) {
  if constexpr (Coder::kDecodes) {
    TPCZIP_UNROLL(1)
    for (Walker<Stream, Coder>* walker = walkers; walker != walkers + count; ++walker)
      walker->coder.template lookUp<static_cast<Field>(kField)>();
  }
  TPCZIP_UNROLL(1)
  for (Walker<Stream, Coder>* walker = walkers; walker != walkers + count; ++walker) {
    walker->template take<kField>();
    walker->template ask<kField + 1>();
  }
  if constexpr (kField < Stream::kLastField) codeFields<kField + 1>(walkers, count);
}

/// Takes `count` blocks, of at most kMost, through the steps from `begin` to `end`. `begin` is the start of a tile.
/// Only the last of several blocks may end earlier.
template <U32 kMost, class Shape, class Stream, class Coder>
TPCZIP_LANE_FUNCTION void walk(Shape& shape, const Stream& stream, Walker<Stream, Coder>* walkers, U32 count, U32 begin,
                               U32 end) {
  const auto activeAt = [&](U32 step) {
    return kMost == 1 ? 1 : count - (step < walkers[count - 1].block.steps ? 0 : 1);
  };
  for (U32 at = 0; at < activeAt(begin); ++at) shape.seek(at, stream, walkers[at].block, begin);
  for (U32 first = begin; first < end; first += Shape::kTileSteps) {
    for (U32 at = 0; at < activeAt(first); ++at) {
      if constexpr (!Coder::kDecodes) shape.template exchange<Move::load>(at, stream, walkers[at].block, first);
      if constexpr (Coder::kDecodes && Stream::kSegmented)
        shape.template exchange<Move::known>(at, stream, walkers[at].block, first);
    }
    for (U32 step = 0; step < lesser(end - first, U32{Shape::kTileSteps}); ++step) {
      const U32 active = activeAt(first + step);
      TPCZIP_UNROLL(1)
      for (U32 at = 0; at < active; ++at) {
        shape.fetchAhead(at, stream, walkers[at].block, first + (Coder::kDecodes ? 0 : Shape::kTileSteps), step);
        walkers[at].coder.beginStep(shape.entries(at, step));
        walkers[at].template ask<Stream::kFirstField>();
      }
      codeFields<Stream::kFirstField>(walkers, active);
    }
    if constexpr (Coder::kDecodes) {
      for (U32 at = 0; at < activeAt(first); ++at)
        shape.template exchange<Move::store>(at, stream, walkers[at].block, first);
    }
  }
}

}  // namespace tpczip::detail::ans::method2
