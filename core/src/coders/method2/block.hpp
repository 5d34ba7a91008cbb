#pragma once

#include "coders/method2/fields.hpp"
#include "execution/cpu.hpp"
#include "tpczip/settings.hpp"
#include "vectors/pack.hpp"

namespace tpczip::detail::ans::method2 {

/// A part of a stream that is coded on its own, in 32 lanes. A lane is a run of consecutive entries with an
/// rANS state of its own, and the lanes take their steps together.
struct Block {
  U32 number;  ///< In its stream.
  U32 first;   ///< Its first entry.
  U32 count;
  U32 steps;  ///< The length of each lane. Blank entries fill up the last ones.

  KOKKOS_FUNCTION static U32 countFor(U64 entries) { return static_cast<U32>(divideUp<U64>(entries, kBlockEntries)); }

  KOKKOS_FUNCTION static Block of(U32 entries, U32 number) {
    const U32 count = lesser(entries - number * kBlockEntries, kBlockEntries);
    return {number, number * kBlockEntries, count, divideUp(count, kLanes)};
  }

  /// A blank entry gives the block's end.
  [[nodiscard]] KOKKOS_FUNCTION U32 entryAt(U32 lane, U32 step) const {
    return first + lesser(lane * steps + step, count);
  }
  [[nodiscard]] KOKKOS_FUNCTION U32 laneEnd(U32 lane) const { return entryAt(lane, steps); }
};

/// The `host` shape needs a CPU's vectors. On a GPU, teams do its work.
inline Kernels blockKernelsFor(Kernels kernels) { return kOnGpu ? Kernels::team : kernels; }

/// An entry of any stream is up to 8 words of 16 bits. Those of a blank entry are 0.
inline constexpr U32 kEntryWords = 8;
/// One entry for each number of V, which is a Pack.
template <class V>
struct Entries {
  V words[kEntryWords];

  // Kokkos 4's Array takes its index by reference, and device code cannot refer to a constant of the host.
  TPCZIP_LANE_FUNCTION V& operator[](std::size_t word) { return words[word]; }
  TPCZIP_LANE_FUNCTION const V& operator[](std::size_t word) const { return words[word]; }
};
using Single = PackOf<PlainVectors, 1>;
using Entry = Entries<Single>;
/// In the streams that have segments, this word is not coded: a decoder knows it from the segments.
inline constexpr U32 kKnownWord = 0;

/// Where an entry lies in its stream. A segment is a track or a row.
struct EntryPlace {
  std::size_t index;
  U32 segment;
  bool isFirst;  ///< Of the segment.
};

/// A stream's part in a launch.
template <class Stream>
struct StreamTasks {
  Stream stream;
  U32 firstBlock;  ///< Among those of all streams.
  U32 tasks;
  U32 steps = kLaneLength;  ///< Of each block, at most.
};

/// The tasks of several streams, numbered through.
template <class Stream, class... Later>
struct TaskList {
  StreamTasks<Stream> own;
  TaskList<Later...> later;

  [[nodiscard]] U32 count() const { return own.tasks + later.count(); }

  /// Calls visit(streamTasks, task), with the task's number in its stream.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void find(U32 task, const Visit& visit) const {
    task < own.tasks ? visit(own, task) : later.find(task - own.tasks, visit);
  }
};

template <class Stream>
struct TaskList<Stream> {
  StreamTasks<Stream> own;

  [[nodiscard]] U32 count() const { return own.tasks; }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void find(U32 task, const Visit& visit) const {
    visit(own, task);
  }
};

/// Between the columns and a tile.
enum class Move { load, known, store };

/// Moves an entry for each number of V, along one segment. The words of an entry lie `stride` apart.
template <Move kMove, class V = Single, class Stream>
TPCZIP_LANE_FUNCTION void moveEntries(const Stream& stream, const EntryPlace& place, U16* words, std::size_t stride) {
  if constexpr (kMove == Move::known) {
    V(stream.known(place)).storeAt(words + kKnownWord * stride);
  } else if constexpr (kMove == Move::load) {
    Entries<V> entries;
    stream.load(place, entries);
    TPCZIP_UNROLL(8)
    for (std::size_t word = 0; word < Stream::kWords; ++word) entries[word].storeAt(words + word * stride);
  } else {
    Entries<V> entries;
    TPCZIP_UNROLL(8)
    for (std::size_t word = 0; word < Stream::kWords; ++word) entries[word] = V::from(words + word * stride);
    stream.store(place, entries);
  }
}

template <Move kMove, class Stream>
inline constexpr U32 kMovedWords = kMove == Move::known ? 1 : Stream::kWords;

/// The segment that holds `index`, which is `segment` or a later one.
template <class Stream>
KOKKOS_FORCEINLINE_FUNCTION U32 segmentFrom(const Stream& stream, U32 segment, U32 index) {
  while (stream.segments.starts(segment + 1) <= index) ++segment;
  return segment;
}

}  // namespace tpczip::detail::ans::method2
