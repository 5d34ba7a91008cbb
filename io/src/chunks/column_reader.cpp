#include "chunks/column_reader.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "chunks/filters.hpp"
#include "hdf5/pieces.hpp"
#include "system/workers.hpp"

namespace tpczip::detail {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;

constexpr std::uint64_t kDirectSlabBytes = 16 * kMiB;
constexpr std::uint64_t kConvertedSlabBytes = kMiB / 2;  // Stays in the cache until it is converted.
constexpr std::uint64_t kMostChunksInSlab = 512;         // HDF5 takes kilobytes for each chunk of a call.

std::uint64_t alignedSize(std::uint64_t size) { return (size + 63) / 64 * 64; }

/// A chunk as stored, inflated and unshuffled.
std::uint64_t roomForChunk(const StoredColumn& column) {
  return 3 * alignedSize(column.chunkBytes) + column.chunkBytes / 8 + 4096;
}

std::uint64_t batchBytesFor(const StoredColumn& column, unsigned threads) {
  const std::uint64_t room = roomForChunk(column);
  return std::max(room, std::clamp(room * (2 * threads - 1), kMiB, 256 * kMiB));
}

/// How many steps along its axis HDF5 reads of a column at once: whole chunks, so that none is unpacked twice.
std::uint64_t slabSteps(const StoredColumn& column, std::uint64_t slabBytes) {
  if (column.backing.isVirtual()) slabBytes = std::max(slabBytes, column.backing.largestChunkBytes());
  const std::uint64_t steps = std::max<std::uint64_t>(slabBytes / column.numbers.type.size / column.stride, 1);
  if (column.chunkSteps == 0) return steps;
  return std::clamp<std::uint64_t>(steps / column.chunkSteps, 1, kMostChunksInSlab) * column.chunkSteps;
}

void readSlab(const StoredColumn& column, std::uint64_t firstStep, std::uint64_t steps, void* target) {
  Extents start(column.extents.size());
  Extents count = column.extents;
  if (!count.empty()) {
    start[column.axis] = firstStep;
    count[column.axis] = steps;
  }
  column.backing.read(column.numbers.memoryType, start, count, target);
}

void readThroughLibrary(const ColumnRead& read, const IoContext& context) {
  const StoredColumn& column = *read.column;
  for (const hid_t dataset : column.backing.virtualsOtherThan(column.numbers.memoryType)) {
    Pieces(dataset).read(true, [&](const Extents&, const Extents&, char*) { context.poll(); });
  }
  const std::size_t storedSize = column.numbers.type.size;
  const bool converts = read.needsConversion();
  const std::uint64_t slab = slabSteps(column, converts ? kConvertedSlabBytes : kDirectSlabBytes) * column.stride;
  const auto scratch = makeBuffer<std::uint8_t>(converts ? std::min(slab, column.entries) * storedSize : 0);
  // Without a fill value, HDF5 leaves the memory for unwritten entries as it was.
  const bool mayHaveGaps = column.backing.largestChunkBytes() != 0 || column.backing.hasUnwritten();
  for (std::uint64_t first = 0; first < column.entries; first += slab) {
    context.poll();
    const std::uint64_t count = std::min(slab, column.entries - first);
    std::uint8_t* landing = converts ? scratch.get() : read.targetAt(first);
    if (mayHaveGaps) std::memset(landing, 0, count * storedSize);
    readSlab(column, first / column.stride, count / column.stride, landing);
    if (converts) convertNumbers(column.numbers.type, landing, read.type, read.targetAt(first), count, first);
  }
}

/// All that unpacking a column's chunks needs. It holds nothing of HDF5's.
struct ChunkedColumn {
  explicit ChunkedColumn(const ColumnRead& read)
      : name(read.column->name),
        storedType(read.column->numbers.type),
        type(read.type),
        target(read.targetAt(0)),
        chunkBytes(read.column->chunkBytes),
        pipeline(read.column->pipeline.value_or(Pipeline{})) {}

  /// For a chunk as inflated, and as unshuffled if it is then converted.
  [[nodiscard]] std::uint64_t scratchBytes() const { return alignedSize(chunkBytes) * (storedType != type ? 2 : 1); }

  std::string name;
  NumberType storedType;
  NumberType type;
  std::uint8_t* target;
  std::uint64_t chunkBytes;
  Pipeline pipeline;
};

struct RawChunk {
  const ChunkedColumn* column;
  std::uint64_t first;  ///< Its first entry.
  std::uint64_t count;  ///< The entries that lie within the column.
  std::uint64_t storedBytes = 0;
  std::uint8_t* stored = nullptr;
  std::uint32_t skippedFilters = 0;

  [[nodiscard]] Extents offsetIn(const StoredColumn& from) const {
    Extents offset(from.extents.size());
    offset[from.axis] = first / from.stride;
    return offset;
  }

  void fetch(const StoredColumn& from, std::uint8_t* memory) {
    stored = memory;
    skippedFilters = within(from.name, [&] { return readStoredChunk(from.dataset, offsetIn(from), stored); });
  }

  [[noreturn]] void failDamaged(const std::string& cause) const {
    failFile("the chunk at entry " + std::to_string(first) + " is damaged: " + cause);
  }

  [[nodiscard]] bool passedThrough(std::uint32_t Pipeline::* filter) const {
    return (column->pipeline.*filter & ~skippedFilters) != 0;
  }

  [[nodiscard]] std::span<std::uint8_t> checkedBytes() const {
    if (!passedThrough(&Pipeline::fletcher32)) return {stored, storedBytes};
    std::uint32_t checksum = 0;
    if (storedBytes < sizeof checksum) failDamaged("it is cut short");
    const std::span<std::uint8_t> bytes(stored, storedBytes - sizeof checksum);
    std::memcpy(&checksum, bytes.data() + bytes.size(), sizeof checksum);
    if (checksum != fletcher32(bytes)) failDamaged("its checksum is wrong");
    return bytes;
  }

  void unpack(Inflater& inflater, std::uint8_t* scratch) const {
    const std::size_t size = column->storedType.size;
    const std::uint64_t chunkBytes = column->chunkBytes;
    const bool isShuffled = size > 1 && passedThrough(&Pipeline::shuffle);
    const bool converts = column->storedType != column->type;
    std::uint8_t* target = column->target + first * column->type.size;
    std::span<std::uint8_t> bytes = checkedBytes();
    if (passedThrough(&Pipeline::deflate)) {
      const bool isLastStep = !isShuffled && !converts && count * size == chunkBytes;
      const std::span<std::uint8_t> plain(isLastStep ? target : scratch, chunkBytes);
      if (!inflater.inflate(bytes, plain)) failDamaged("it does not inflate, or its checksum is wrong");
      bytes = plain;
    }
    if (bytes.size() != chunkBytes) failDamaged("it has the wrong size");
    std::uint8_t* entries = bytes.data();
    if (isShuffled) {
      entries = converts ? scratch + alignedSize(chunkBytes) : target;
      unshuffle(bytes.data(), chunkBytes / size, entries, count, size);
    }
    if (converts) {
      convertNumbers(column->storedType, entries, column->type, target, count, first);
    } else if (entries != target) {
      std::memcpy(target, entries, count * size);
    }
  }
};

/// With their sizes, but not yet their bytes.
std::vector<RawChunk> chunksOf(const StoredColumn& from, const ChunkedColumn& column, const IoContext& context) {
  std::vector<RawChunk> chunks;
  const std::uint64_t chunkEntries = from.chunkSteps * from.stride;
  within(from.name, [&] {
    for (std::uint64_t first = 0; first < from.entries; first += chunkEntries) {
      context.poll();
      RawChunk chunk{&column, first, std::min(chunkEntries, from.entries - first)};
      const std::uint64_t size = chunk.storedBytes = storedChunkBytes(from.dataset, chunk.offsetIn(from));
      if (size > from.chunkBytes + from.chunkBytes / 8 + 2048 || size * kLargestDeflateRatio < from.chunkBytes)
        chunk.failDamaged("it has the wrong size");
      chunks.push_back(chunk);
    }
  });
  return chunks;
}

/// The scratch memory of all threads stays within `mostBytes`, if one chunk's does.
void unpackChunks(const std::vector<RawChunk>& chunks, unsigned threads, std::uint64_t mostBytes) {
  std::uint64_t room = 1;
  for (const RawChunk& chunk : chunks) room = std::max(room, chunk.column->scratchBytes());
  const auto workers = static_cast<unsigned>(
      std::clamp<std::uint64_t>(std::min<std::uint64_t>(chunks.size(), mostBytes / room), 1, usableThreads(threads)));
  const auto scratch = makeBuffer<std::uint8_t>(workers * room);
  std::vector<Inflater> inflaters(workers);
  runJobs(chunks.size(), workers, [&](std::size_t job, unsigned worker) {
    within(chunks[job].column->name, [&] { chunks[job].unpack(inflaters[worker], &scratch[worker * room]); });
  });
}

/// Chunks of any columns, which are read one by one and then unpacked on all threads.
class ChunkBatch {
 public:
  /// A third of `bytes` is for the chunks as stored, and the rest for unpacking them.
  ChunkBatch(IoContext& context, std::uint64_t bytes) : context_(context), bytes_(bytes) {}

  void add(const StoredColumn& from, RawChunk chunk) {
    const std::uint64_t size = alignedSize(chunk.storedBytes);
    if (size > capacity_ - used_) {
      unpack();
      if (size > capacity_) {
        memory_.reset();
        capacity_ = std::max(size, bytes_ / 3);
        memory_ = makeBuffer<std::uint8_t>(capacity_);
      }
    }
    chunk.fetch(from, &memory_[std::exchange(used_, used_ + size)]);
    chunks_.push_back(chunk);
  }

  void unpack() {
    context_.poll();
    if (chunks_.empty()) return;
    context_.timeAsCoding([&] { unpackChunks(chunks_, context_.threads(), bytes_ - capacity_); });
    chunks_.clear();
    used_ = 0;
  }

 private:
  IoContext& context_;
  std::uint64_t bytes_;
  Buffer<std::uint8_t> memory_;
  std::uint64_t capacity_ = 0;
  std::uint64_t used_ = 0;
  std::vector<RawChunk> chunks_;
};

/// Whole columns as they are stored.
struct FetchedColumns {
  /// Refuses a column that would take much more memory than its target does.
  bool add(const ColumnRead& read, std::vector<RawChunk> ofColumn, const IoContext& context) {
    constexpr std::uint64_t kSlackBytes = 4096;
    std::uint64_t bytes = 0;
    for (const RawChunk& chunk : ofColumn) bytes += alignedSize(chunk.storedBytes);
    const std::uint64_t targetBytes = read.column->entries * read.type.size;
    if (bytes > targetBytes + targetBytes / 8 + kSlackBytes) return false;
    std::uint8_t* next = memory.emplace_back(makeBuffer<std::uint8_t>(bytes)).get();
    for (RawChunk& chunk : ofColumn) {
      context.poll();
      chunk.fetch(*read.column, std::exchange(next, next + alignedSize(chunk.storedBytes)));
      chunks.push_back(chunk);
    }
    return true;
  }

  std::deque<ChunkedColumn> columns;
  std::vector<Buffer<std::uint8_t>> memory;
  std::vector<RawChunk> chunks;
};

}  // namespace

void readColumns(const std::vector<ColumnRead>& reads, IoContext& context, Unwritten unwritten, Unpacking* later) {
  std::vector<const ColumnRead*> rawReads;
  std::uint64_t batchBytes = 0;
  for (const ColumnRead& read : reads) {
    const StoredColumn& column = *read.column;
    if (column.entries == 0) continue;
    if (column.backing.hasUnwritten()) {
      if (unwritten == Unwritten::damage) failFile(column.name + ": some of its entries are missing or damaged");
      within(column.name, [&] { context.checkMayFill(); });
    }
    if (column.pipeline) {
      rawReads.push_back(&read);
      batchBytes = std::max(batchBytes, batchBytesFor(column, context.threads()));
    } else {
      within(column.name, [&] { readThroughLibrary(read, context); });
    }
  }
  if (rawReads.empty()) return;
  const auto fetched = std::make_shared<FetchedColumns>();
  ChunkBatch batch(context, batchBytes);
  for (const ColumnRead* read : rawReads) {
    const std::vector<RawChunk> chunks = chunksOf(*read->column, fetched->columns.emplace_back(*read), context);
    if (later != nullptr && fetched->add(*read, chunks, context)) continue;
    for (const RawChunk& chunk : chunks) batch.add(*read->column, chunk);
  }
  batch.unpack();
  if (later != nullptr && !fetched->chunks.empty())
    *later = [fetched, threads = context.threads(), batchBytes] { unpackChunks(fetched->chunks, threads, batchBytes); };
}

std::uint64_t scratchBytesToRead(const StoredColumn& column, unsigned threads) {
  if (column.entries == 0) return 0;
  if (column.pipeline) return batchBytesFor(column, threads);
  return 4 * kMiB + 4 * column.backing.largestChunkBytes();
}

}  // namespace tpczip::detail
