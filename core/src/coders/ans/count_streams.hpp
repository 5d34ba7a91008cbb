#pragma once

#include "coders/ans/lanes.hpp"
#include "coders/ans/tokens.hpp"
#include "frame/field_views.hpp"

// The two small streams, which tell a decoder where the rows and the tracks of the two large ones begin.
namespace tpczip::detail::ans {

/// Each row's count, against the running mean of the rows before.
struct RowStream {
  static constexpr U32 kFirstField = rowCount;
  static constexpr U32 kSymbols = 1;
  static constexpr U32 kLaneLength = 3 * kRows;
  static constexpr bool kSegmented = false;

  UnmanagedView<U32> counts;

  [[nodiscard]] KOKKOS_FUNCTION static U32 count() { return kSectorRows; }
  [[nodiscard]] KOKKOS_FUNCTION static U32 known(const EntryPlace& /*at*/) { return 0; }
  [[nodiscard]] KOKKOS_FUNCTION Record load(const EntryPlace& at) const { return {0, 0, 0, counts(at.index)}; }
  KOKKOS_FUNCTION void store(const EntryPlace& at, const Record& record) const { counts(at.index) = record.tag; }

  template <U32 kWidth>
  struct State {
    Lanes<kWidth> mean;
  };

  template <class Coder>
  KOKKOS_FUNCTION void start(State<Coder::kWidth>& state, Coder& /*coder*/, U32 /*firstLane*/) const {
    state.mean = {};
  }

  template <class Coder>
  KOKKOS_FUNCTION void code(State<Coder::kWidth>& state, Coder& coder, const Entries& entries) const {
    using Size = Magnitude<3, 32>;
    const auto folded = [&](auto l) { return zigzag<32>(entries.tag(l) - state.mean[l]); };
    const auto tokens =
        coder.template symbol<rowCount>([](auto) { return 0U; }, [&](auto l) { return Size::token(folded(l)); });
    const auto low =
        coder.template bits<rowCount>([&](auto l) { return lesser(Size::missingBits(tokens[l]), 16U); }, folded);
    const auto high =
        coder.template bits<rowCount>([&](auto l) { return greater(Size::missingBits(tokens[l]), 16U) - 16; },
                                      [&](auto l) { return folded(l) >> 16; });
    eachLane<Coder::kWidth>([&](auto l) {
      const U32 error = unzigzag(Size::value(tokens[l], low[l] | high[l] << 16));
      if (Coder::kDecodes) entries.setTag(l, state.mean[l] + error);
      state.mean[l] += static_cast<U32>(static_cast<I32>(error + 1) >> 1);
    });
  }
};

/// The tracks' own columns. An entry's words are timeA, padA, nTrackClusters, and qPtA | rowA << 8 | sliceA << 16.
struct TrackStream {
  static constexpr U32 kFirstField = trackQPt;
  static constexpr U32 kSymbols = 6;
  static constexpr U32 kLaneLength = 256;
  static constexpr bool kSegmented = false;

  AttachedViews columns;
  U32 tracks;

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return tracks; }
  [[nodiscard]] KOKKOS_FUNCTION static U32 known(const EntryPlace& /*at*/) { return 0; }

  [[nodiscard]] KOKKOS_FUNCTION Record load(const EntryPlace& at) const {
    const std::size_t track = at.index;
    return {columns.firstTime(track), columns.firstPad(track), columns.nClusters(track),
            static_cast<U32>(columns.qPt(track) | columns.firstRow(track) << 8 | columns.firstSector(track) << 16)};
  }

  KOKKOS_FUNCTION void store(const EntryPlace& at, const Record& record) const {
    const std::size_t track = at.index;
    columns.firstTime(track) = record.time();
    columns.firstPad(track) = static_cast<U16>(record.pad());
    columns.nClusters(track) = static_cast<U16>(record.charges);
    columns.qPt(track) = static_cast<U8>(record.tag);
    columns.firstRow(track) = static_cast<U8>(record.tag >> 8);
    columns.firstSector(track) = static_cast<U8>(record.tag >> 16);
  }

  template <U32 kWidth>
  struct State {
    Lanes<kWidth> sector, time;
  };

  template <class Coder>
  KOKKOS_FUNCTION void start(State<Coder::kWidth>& state, Coder& /*coder*/, U32 /*firstLane*/) const {
    state = {};
  }

  template <class Coder>
  KOKKOS_FUNCTION void code(State<Coder::kWidth>& state, Coder& coder, const Entries& entries) const {
    using Size = Magnitude<3, 24>;
    constexpr U32 kLong = kAlphabet - 1;
    const auto only = [](auto) { return 0U; };
    const auto timeStep = [&](auto l) { return (entries[l].time() - state.time[l]) & kTimeMask; };
    const auto qPt = coder.template symbol<trackQPt>(only, [&](auto l) { return entries.tag(l) & 0xFF; });
    const auto row = coder.template symbol<trackRow>(only, [&](auto l) { return entries.tag(l) >> 8 & 0xFF; });
    const auto sectorStep = coder.template symbol<trackSector>(
        only, [&](auto l) { return ((entries.tag(l) >> 16) - state.sector[l]) & 0xFF; });
    const auto timeToken = coder.template symbol<trackTime>(only, [&](auto l) { return Size::token(timeStep(l)); });
    const auto timeBits =
        coder.template bits<trackTime>([&](auto l) { return Size::missingBits(timeToken[l]); }, timeStep);
    const auto padHigh = coder.template symbol<trackPad>(only, [&](auto l) { return entries[l].pad() >> 8; });
    const auto padLow =
        coder.template bits<trackPad>([](auto) { return 8U; }, [&](auto l) { return entries[l].pad(); });
    const auto length =
        coder.template symbol<trackLength>(only, [&](auto l) { return lesser(entries[l].charges, kLong); });
    const auto longer = coder.template bits<trackLength>([&](auto l) { return length[l] == kLong ? 16U : 0U; },
                                                         [&](auto l) { return entries[l].charges - kLong; });
    eachLane<Coder::kWidth>([&](auto l) {
      state.sector[l] = (state.sector[l] + sectorStep[l]) & 0xFF;
      state.time[l] = (state.time[l] + Size::value(timeToken[l], timeBits[l])) & kTimeMask;
      if (Coder::kDecodes) {
        entries.set(l, {state.time[l], padHigh[l] << 8 | padLow[l], length[l] + longer[l],
                        qPt[l] | row[l] << 8 | state.sector[l] << 16});
      }
    });
  }
};

}  // namespace tpczip::detail::ans
