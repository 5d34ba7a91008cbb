#include <algorithm>
#include <map>

#include "coders/method2/decode.hpp"
#include "coders/method2/streams.hpp"
#include "frame/pad_counts.hpp"
#include "selection/excerpt.hpp"

// The blocks of an excerpt begin and end in the middle of tracks and rows. So they are first decoded into scratch
// memory, and then the tracks and the sectors that are wanted are copied from there.
namespace tpczip::detail {
namespace ans::method2 {
namespace {

/// Of the lengths that `counts` gives.
DeviceCompressedFrame columnsIn(ScratchLayout& layout, const FrameHeader& counts) {
  DeviceCompressedFrame columns;
  forEachColumn(
      [&]<class View>(ColumnInfo column, View& view) {
        const auto room = layout.buffer<typename View::value_type>(counts.count(column.length));
        view = View(room.data(), room.size());
      },
      columns);
  return columns;
}

struct ExcerptScratch : DecodingScratch {
  using DecodingScratch::DecodingScratch;

  UnmanagedView<IndexEntry> index = buffer<IndexEntry>(counts.total());
  UnmanagedView<Block> chosen = buffer<Block>(counts.total());
  /// For the counts of all rows, and the first clusters of all tracks.
  DeviceCompressedFrame outline = columnsIn(*this, {.nTracks = header.nTracks, .nAttachedClusters = header.nTracks});

  struct Staging : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    FrameHeader counts;

    DeviceCompressedFrame columns = columnsIn(*this, counts);
  };
};

/// Lays the blocks that were read of one stream end to end. Before each run of them lies one spare entry, which stands
/// for all that was skipped: a track or a row that began earlier begins there.
class StagedStream {
 public:
  /// `numbers` count the blocks of all streams. Adds the place of each of this stream's to `chosen`.
  StagedStream(const std::vector<U32>& numbers, U32 firstBlock, U64 entries, std::vector<Block>& chosen) {
    for (const U32 number : numbers) {
      if (number < firstBlock || number - firstBlock >= Block::countFor(entries)) continue;
      Block block = Block::of(static_cast<U32>(entries), number - firstBlock);
      if (runs_.empty() || runs_.back().end != block.first) runs_.push_back({block.first, block.first, ++size_});
      runs_.back().end += block.count;
      block.first = std::exchange(size_, size_ + block.count);
      chosen.push_back(block);
    }
  }

  [[nodiscard]] U32 size() const { return size_; }

  /// Of an entry of the whole stream.
  [[nodiscard]] U32 placeOf(U32 entry) const {
    const auto run = runUpTo(entry);
    if (run == runs_.end()) return size_;
    return entry < run->begin ? run->place - 1 : run->place + (entry - run->begin);
  }

  [[nodiscard]] bool hasAll(U32 begin, U32 end) const {
    const auto run = runUpTo(end);
    return begin == end || (run != runs_.end() && run->begin <= begin);
  }

  /// The segments with these `starts` that have an entry here.
  [[nodiscard]] std::vector<U32> segmentsIn(const std::vector<U32>& starts) const {
    std::vector<U32> segments;
    for (const Run& run : runs_) {
      auto segment = static_cast<U32>(std::ranges::upper_bound(starts, run.begin) - starts.begin() - 1);
      if (!segments.empty() && segments.back() == segment) ++segment;
      for (; starts[segment] < run.end; ++segment) segments.push_back(segment);
    }
    return segments;
  }

 private:
  struct Run {
    U32 begin;
    U32 end;
    U32 place;
  };

  /// The first that does not end before `entry`.
  [[nodiscard]] std::vector<Run>::const_iterator runUpTo(U32 entry) const {
    return std::ranges::lower_bound(runs_, entry, {}, &Run::end);
  }

  std::vector<Run> runs_;
  U32 size_ = 0;
};

template <class T>
UnmanagedView<const T> uploadInto(const Context& context, UnmanagedView<T> room, const std::vector<T>& values) {
  const UnmanagedView<T> used = slice(room, 0, values.size());
  context.copyToDevice(viewAs<U8>(used), values.data());
  return used;
}

class ExcerptDecoder {
 public:
  ExcerptDecoder(const Context& context, const Excerpt& excerpt, UnmanagedView<const U8> bytes)
      : context_(context),
        excerpt_(excerpt),
        scratch_(context.scratch<ExcerptScratch>(excerpt.header)),
        blocks_(
            openBlocks(context, excerpt.prologue, bytes, uploadInto(context, scratch_.index, excerpt.index), scratch_)),
        attached_(excerpt.numbers, scratch_.counts.starts[2], excerpt.header.nAttachedClusters, chosen_),
        attachedBlocks_(static_cast<U32>(chosen_.size())),
        unattached_(excerpt.numbers, scratch_.counts.starts[3], excerpt.header.nUnattachedClusters, chosen_) {}

  void decodeOutline() {
    DeviceCompressedFrame outline = scratch_.outline;
    outline.header = excerpt_.header;
    decodeBlocks(context_, blocks_, 0, RowStream{outline.nSliceRowClusters}, TrackStream{attachedOf(outline)});
    Checks checks(context_);
    const ColumnLayout layout = checkCounts(context_, checks, outline, scratch_.layout);
    checks.allBelow("sliceA", outline.sliceA, kSectors, "the number of sectors");
    checks.finish();
    trackStarts_ = context_.vectorOf(layout.tracks.starts);
    rowStarts_ = context_.vectorOf(layout.rows.starts);
  }

  /// The first cluster of every track is known by now, so this also tests the entries of the blocks that are skipped.
  void checkFirstClusters() const {
    const std::vector<U8> sectors = context_.vectorOf(scratch_.outline.sliceA);
    const std::vector<U32> times = context_.vectorOf(scratch_.outline.timeA);
    for (std::size_t track = 0; track < sectors.size(); ++track) {
      const U32 block = trackStarts_[track] / kBlockEntries;
      const U32 bin = times[track] >> kBinShift;
      if (!excerpt_.reaches(block, {U64{1} << sectors[track], bin, bin + 1})) failReach(block);
    }
  }

  void decodeClusters() {
    stagedTracks_ = attached_.segmentsIn(trackStarts_);
    std::vector<U32> tracks;
    tracks.reserve(stagedTracks_.size() + 1);
    for (const U32 track : stagedTracks_) tracks.push_back(attached_.placeOf(trackStarts_[track]));
    tracks.push_back(attached_.size());
    std::vector<U32> rows = rowStarts_;
    for (U32& start : rows) start = unattached_.placeOf(start);

    const FrameHeader counts{.nTracks = stagedTracks_.size(),
                             .nAttachedClusters = attached_.size(),
                             .nUnattachedClusters = unattached_.size()};
    staged_ = context_.scratch<ExcerptScratch::Staging>(counts).columns;
    CodedBlocks clusters = blocks_;
    clusters.index = slice(blocks_.index, scratch_.counts.starts[2], chosen_.size());
    clusters.chosen = uploadInto(context_, scratch_.chosen, chosen_);
    clusters.chosenOfFirst = attachedBlocks_;
    const Segments trackSegments{uploadInto(context_, scratch_.layout.tracks, tracks),
                                 static_cast<U32>(stagedTracks_.size()), attached_.size()};
    const Segments rowSegments{uploadInto(context_, scratch_.layout.rows, rows), kSectorRows, unattached_.size()};
    decodeBlocks(
        context_, clusters, 0, AttachedStream{attachedOf(staged_), trackSegments},
        UnattachedStream{
            unattachedFieldsOf(staged_), rowSegments, padCountsOnDevice(context_, scratch_.padCounts), {}, {}});
  }

  ExcerptTracks takeTracks() {
    ExcerptTracks taken;
    const auto firstFrom = [&](U32 block) {
      const auto start = std::lower_bound(trackStarts_.begin(), trackStarts_.end() - 1, block * kBlockEntries);
      return static_cast<U32>(start - trackStarts_.begin());
    };
    for (const U32 block : excerpt_.wanted) {
      const U32 first = firstFrom(block);
      const U32 end = firstFrom(block + 1);
      if (first == end) continue;
      const U32 place = placeOfAll(attached_, trackStarts_[first], trackStarts_[end]);
      const U32 clusters = trackStarts_[end] - trackStarts_[first];
      const auto tracksBefore =
          static_cast<U32>(std::ranges::lower_bound(stagedTracks_, first) - stagedTracks_.begin());
      take(Length::track, first, end - first);
      take(Length::attached, place, clusters);
      take(Length::residual, place - tracksBefore, clusters - (end - first));
      for (U32 track = first; track < end; ++track) {
        taken.numbers.push_back(track);
        taken.starts.push_back(trackStarts_[track]);
      }
    }
    return taken;
  }

  /// Gives the length of each row.
  std::vector<U32> takeSectors() {
    std::vector<U32> lengths(kSectorRows);
    for (U32 first = 0; first < kSectorRows; first += kRows) {
      if ((excerpt_.selection.sectors >> first / kRows & 1) == 0) continue;
      const U32 begin = rowStarts_[first];
      const U32 end = rowStarts_[first + kRows];
      take(Length::unattached, placeOfAll(unattached_, begin, end), end - begin);
      for (U32 row = first; row < first + kRows; ++row) lengths[row] = rowStarts_[row + 1] - rowStarts_[row];
    }
    return lengths;
  }

  void copyTaken(DeviceCompressedFrame& columns) {
    FrameHeader header = excerpt_.header;
    header.nTracks = totalOf(Length::track);
    header.nAttachedClusters = totalOf(Length::attached);
    header.nUnattachedClusters = totalOf(Length::unattached);
    header.nInputClusters = header.nStoredClusters();
    header.nRejectedClusters = header.nLostClusters = header.nClampedClusters = header.nFoundTracks = 0;
    columns.allocate(context_.exec(), header);
    forEachColumn(
        [&](ColumnInfo column, const auto& target, const auto& outline, const auto& staged) {
          U64 filled = 0;
          for (const Stretch& stretch : taken_[column.length]) {
            const auto source = slice(column.length == Length::track ? outline : staged, stretch.first, stretch.count);
            context_.copy(viewAs<U8>(slice(target, filled, stretch.count)), viewAs<const U8>(source));
            filled += stretch.count;
          }
        },
        columns, scratch_.outline, staged_);
  }

 private:
  struct Stretch {
    U32 first;
    U32 count;
  };

  /// The blocks were chosen by what the frame's own index says that they hold.
  static U32 placeOfAll(const StagedStream& stream, U32 begin, U32 end) {
    requireIntact(stream.hasAll(begin, end), "its blocks do not hold the rows and the tracks that its index says");
    return stream.placeOf(begin);
  }

  void take(Length length, U32 first, U32 count) {
    std::vector<Stretch>& stretches = taken_[length];
    if (stretches.empty() || stretches.back().first + stretches.back().count != first) stretches.push_back({first, 0});
    stretches.back().count += count;
  }

  U64 totalOf(Length length) {
    U64 total = 0;
    for (const Stretch& stretch : taken_[length]) total += stretch.count;
    return total;
  }

  const Context& context_;
  const Excerpt& excerpt_;
  ExcerptScratch scratch_;
  CodedBlocks blocks_;
  std::vector<Block> chosen_;
  StagedStream attached_;
  U32 attachedBlocks_;
  StagedStream unattached_;
  std::vector<U32> trackStarts_;  ///< In the whole frame.
  std::vector<U32> rowStarts_;
  std::vector<U32> stagedTracks_;
  DeviceCompressedFrame staged_;
  std::map<Length, std::vector<Stretch>> taken_;
};

}  // namespace
}  // namespace ans::method2

ExcerptTracks decodeExcerpt(const Context& context, const Excerpt& excerpt, UnmanagedView<const U8> bytes,
                            DeviceCompressedFrame& columns) {
  checkLength("ans", bytes.size(), sizeof(U64) * excerpt.index.back().end + ans::method2::kTailBytes);
  ans::method2::ExcerptDecoder decoder(context, excerpt, bytes);
  decoder.decodeOutline();
  decoder.checkFirstClusters();
  decoder.decodeClusters();
  ExcerptTracks tracks = decoder.takeTracks();
  const std::vector<U32> rowLengths = decoder.takeSectors();
  decoder.copyTaken(columns);
  context.copyToDevice(viewAs<U8>(columns.nSliceRowClusters), rowLengths.data());
  return tracks;
}

}  // namespace tpczip::detail
