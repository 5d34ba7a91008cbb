#pragma once

#include "finder/coding_trial.hpp"
#include "finder/curvature.hpp"

namespace tpczip::detail::finder {

/// A chain as the sweep leaves it: within one sector.
struct Piece {
  U64 bid;  ///< The highest of those that would go on with this piece: a gain, then an index. Or 0.
  U32 head;
  U32 nearTail;  ///< From here on, its clusters tell where it is heading.
  U32 tail;
  U32 origin;
  U32 successor;  ///< The piece that it bids for, or kNoIndex.
  U32 firstSlot;
  std::int16_t curvature;
  std::int16_t beamCurvature;  ///< If it came from the beam line.
  U8 length;
  U8 qPt;
};

/// What is done with each piece: it is measured, joined to a later one, and then pruned.
struct Chains {
  static constexpr I32 kTrackCost = 198;

  helix::Model model;
  UnmanagedView<Point> points;
  UnmanagedView<Piece> pieces;  ///< By origin.

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 after(U32 cluster) const { return points(cluster).next; }

  [[nodiscard]] KOKKOS_FUNCTION Spot meanOf(const U32* clusters, U32 count) const {
    Spot sum{0, 0};
    for (U32 at = 0; at < count; ++at) {
      const Point& point = points(clusters[at]);
      const helix::Row row = rowOf(model, point.row());
      sum = {sum.x + row.x(), sum.y + (helix::limit(row.yOf(point.hit.pad()), helix::kMostY) >> 3)};
    }
    return {sum.x / static_cast<I32>(count), sum.y / static_cast<I32>(4 * count)};
  }

  [[nodiscard]] KOKKOS_FUNCTION Piece measure(U32 head) const {
    constexpr U32 kHeading = 25;
    constexpr U32 kGroup = 12;
    U32 clusters[kRows];
    U32 length = 0;
    for (U32 cluster = head; cluster != kChainEnd; cluster = after(cluster)) clusters[length++] = cluster;
    const U32 group = clamped(length / 4, 1U, kGroup);
    const Spot inner = meanOf(clusters, group);
    const Spot outer = meanOf(clusters + length - group, group);
    const Point& first = points(head);
    return {0,
            head,
            clusters[length - lesser(length, kHeading)],
            clusters[length - 1],
            first.sector() * kTimeLimit + first.hit.time(),
            kNoIndex,
            0,
            curvatureThrough(inner, meanOf(clusters + (length - group) / 2, group), outer),
            curvatureThrough({0, 0}, inner, outer),
            static_cast<U8>(length),
            0};
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 qPtAt(const Piece& piece, I32 curvature) const {
    return qPtOf(curvature, model.field, piece.origin / kTimeLimit);
  }

  [[nodiscard]] KOKKOS_FUNCTION static I32 likelyCurvature(const Piece& piece) {
    constexpr U32 kTellsCurvature = 28;
    return piece.length < kTellsCurvature ? piece.beamCurvature : piece.curvature;
  }

  /// What the first clusters of a piece save if they follow `trial`.
  [[nodiscard]] KOKKOS_FUNCTION I32 gainOfStart(CodingTrial trial, U32 cluster, U32 count) const {
    I32 gain = 0;
    for (; count != 0 && cluster != kChainEnd; --count, cluster = after(cluster))
      gain += trial.offer(model, points(cluster));
    return gain;
  }

  /// What it saves to go on with `next`, against starting a track there.
  [[nodiscard]] KOKKOS_FUNCTION I32 gainOfJoining(const CodingTrial& trial, const Piece& next) const {
    constexpr U32 kCompared = 7;
    const CodingTrial alone(model, points(next.head), qPtAt(next, likelyCurvature(next)));
    return gainOfStart(trial, next.head, kCompared) + kTrackCost - gainOfStart(alone, after(next.head), kCompared - 1);
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 firstFrom(U32 origin) const {
    U32 first = 0;
    for (U32 left = lengthOf(pieces); left > 1; left -= left / 2)
      first += pieces(first + left / 2).origin < origin ? left / 2 : 0;
    return first + (pieces(first).origin < origin ? 1 : 0);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool isNear(helix::State state, const Point& point) const {
    constexpr I32 kNear = 200;
    constexpr I32 kNearPerRow = 16;
    const helix::Row row = rowOf(model, point.row());
    const I32 reach = kNear + kNearPerRow * static_cast<I32>(point.row() - rowAt(state.place));
    helix::moveBy(state, row.x() - state.x);
    return magnitude(static_cast<I32>(point.hit.pad() - row.padOf(state.y))) < reach &&
           magnitude(static_cast<I32>((point.hit.time() << 8) - state.time) >> 8) < reach;
  }

  /// Looks for the piece that goes on best from this one, in its sector and in the one that it is heading for.
  KOKKOS_FUNCTION U32 chooseSuccessor(U32 index) const {
    constexpr U32 kMostRows = 24;
    constexpr U32 kMostLooks = 128;
    constexpr I32 kLeastJoinGain = 60;
    Piece& piece = pieces(index);
    CodingTrial trial(model, points(piece.nearTail), qPtAt(piece, likelyCurvature(piece)));
    for (U32 cluster = after(piece.nearTail); cluster != kChainEnd; cluster = after(cluster))
      trial.offer(model, points(cluster));
    const helix::State& end = trial.state();
    const U32 row = rowAt(end.place);
    const U32 own = sectorAt(end.place);
    const U32 side = own < model::kSectorsPerSide ? 0 : model::kSectorsPerSide;
    const U32 neighbour =
        side + (own + ((end.y > 0) == (side == 0) ? 1 : model::kSectorsPerSide - 1)) % model::kSectorsPerSide;
    const auto time = static_cast<I32>(end.time >> 8);
    const I32 far = time + ((end.drift * (rowOf(model, lesser(row + kMostRows, kRows - 1)).x() - end.x) / 16) >> 7);
    const auto from = static_cast<U32>(greater(lesser(time, far) - 192, 0));
    const auto to = static_cast<U32>(lesser<I32>(greater(time, far) + 192, kTimeMask));
    I32 best = kLeastJoinGain;
    for (U32 turn = 0; turn < 2; ++turn) {
      const U32 sector = turn == 0 ? own : neighbour;
      helix::State state = end;
      helix::turn(state, sector);
      const U32 first = firstFrom(sector * kTimeLimit + from);
      for (U32 other = first; other < lesser(first + kMostLooks, lengthOf(pieces)); ++other) {
        const Piece& next = pieces(other);
        if (next.origin > sector * kTimeLimit + to) break;
        const Point& head = points(next.head);
        if (head.row() - row - 1 >= kMostRows || !isNear(state, head)) continue;
        const I32 gain = gainOfJoining(trial, next);
        if (gain <= best) continue;
        best = gain;
        piece.successor = other;
      }
    }
    return static_cast<U32>(best);
  }

  struct Track {
    U32 head;
    U32 length;
    U32 qPt;
    I32 gain;
  };

  /// The stretch of a chain that saves most. With `relinks`, the links then pass over the clusters that do not pay.
  [[nodiscard]] KOKKOS_FUNCTION Track bestStretch(U32 head, U32 qPt, bool relinks) const {
    constexpr I32 kLeastKeptGain = -40;
    constexpr U32 kMostSkips = 2;
    constexpr I32 kRestart = -132;
    Track best{head, 0, qPt, 0};
    Track now{head, 1, qPt, 0};
    CodingTrial trial(model, points(head), qPt);
    U32 last = head;
    U32 skips = 0;
    for (U32 cluster = after(head); cluster != kChainEnd; cluster = after(cluster)) {
      const bool mayBeSkipped =
          skips < kMostSkips && now.length > 3 && points(cluster).row() == points(last).row() + 1 + skips;
      const I32 gain = trial.offer(model, points(cluster), mayBeSkipped ? kLeastKeptGain : CodingTrial::kAnyGain);
      if (mayBeSkipped && gain < kLeastKeptGain) {
        ++skips;
        continue;
      }
      if (relinks) points(last).next = cluster;
      last = cluster;
      skips = 0;
      now.gain += gain;
      ++now.length;
      if (now.gain > best.gain) best = now;
      if (now.gain < kRestart) {
        now = {cluster, 1, qPt, 0};
        trial = CodingTrial(model, points(cluster), qPt);
      }
    }
    return best;
  }

  /// The track that begins with this piece. Its length is 0 if it would not pay.
  [[nodiscard]] KOKKOS_FUNCTION Track prune(U32 index) const {
    constexpr U32 kShort = 40;
    I64 sum = 0;
    I64 weights = 0;
    U32 length = 0;
    for (U32 at = index; at != kNoIndex; at = pieces(at).successor) {
      const I64 weight = pieces(at).length * pieces(at).length;
      sum += weight * likelyCurvature(pieces(at));
      weights += weight;
      length += pieces(at).length;
    }
    const Piece& first = pieces(index);
    U32 qPt = qPtAt(first, static_cast<I32>(sum / weights));
    if (length < kShort) {
      const U32 other = qPtAt(first, likelyCurvature(first) == first.curvature ? first.beamCurvature : first.curvature);
      if (other != qPt && bestStretch(first.head, other, false).gain > bestStretch(first.head, qPt, false).gain)
        qPt = other;
    }
    Track track = bestStretch(first.head, qPt, true);
    constexpr I32 kLeastTrackGain = 330;
    if (track.gain <= kLeastTrackGain) track.length = 0;
    return track;
  }
};

}  // namespace tpczip::detail::finder
