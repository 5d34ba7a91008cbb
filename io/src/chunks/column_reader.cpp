#include "chunks/column_reader.hpp"

#include <algorithm>
#include <cstring>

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

struct RawChunk {
  const ColumnRead* read;
  std::uint64_t first;  ///< Its first entry.
  std::uint64_t count;  ///< The entries that lie within the column.
  std::uint32_t skippedFilters;
  std::span<std::uint8_t> stored;
  std::uint8_t* inflated;
  std::uint8_t* unshuffled;

  [[noreturn]] void failDamaged(const std::string& cause) const {
    failFile("the chunk at entry " + std::to_string(first) + " is damaged: " + cause);
  }

  [[nodiscard]] bool passedThrough(std::uint32_t Pipeline::* filter) const {
    return (read->column->pipeline.value_or(Pipeline{}).*filter & ~skippedFilters) != 0;
  }

  [[nodiscard]] std::span<std::uint8_t> checkedBytes() const {
    if (!passedThrough(&Pipeline::fletcher32)) return stored;
    std::uint32_t checksum = 0;
    if (stored.size() < sizeof checksum) failDamaged("it is cut short");
    const std::span<std::uint8_t> bytes = stored.first(stored.size() - sizeof checksum);
    std::memcpy(&checksum, bytes.data() + bytes.size(), sizeof checksum);
    if (checksum != fletcher32(bytes)) failDamaged("its checksum is wrong");
    return bytes;
  }

  void unpack(Inflater& inflater) const {
    const StoredColumn& column = *read->column;
    const std::size_t size = column.numbers.type.size;
    const bool isShuffled = size > 1 && passedThrough(&Pipeline::shuffle);
    const bool converts = read->needsConversion();
    std::uint8_t* target = read->targetAt(first);
    std::span<std::uint8_t> bytes = checkedBytes();
    if (passedThrough(&Pipeline::deflate)) {
      const bool isLastStep = !isShuffled && !converts && count * size == column.chunkBytes;
      const std::span<std::uint8_t> plain(isLastStep ? target : inflated, column.chunkBytes);
      if (!inflater.inflate(bytes, plain)) failDamaged("it does not inflate, or its checksum is wrong");
      bytes = plain;
    }
    if (bytes.size() != column.chunkBytes) failDamaged("it has the wrong size");
    std::uint8_t* entries = bytes.data();
    if (isShuffled) {
      entries = converts ? unshuffled : target;
      unshuffle(bytes.data(), column.chunkBytes / size, entries, count, size);
    }
    if (converts) {
      convertNumbers(column.numbers.type, entries, read->type, target, count, first);
    } else if (entries != target) {
      std::memcpy(target, entries, count * size);
    }
  }
};

/// Chunks of any columns, which are read one by one and then unpacked on all threads.
class ChunkBatch {
 public:
  ChunkBatch(IoContext& context, std::uint64_t capacity)
      : context_(context), memory_(makeBuffer<std::uint8_t>(capacity)), capacity_(capacity) {}

  [[nodiscard]] bool hasRoomFor(const StoredColumn& column) const { return roomForChunk(column) <= capacity_ - used_; }

  void add(const ColumnRead& read, std::uint64_t first, std::uint64_t count) {
    const StoredColumn& column = *read.column;
    Extents offset(column.extents.size());
    offset[column.axis] = first / column.stride;
    const std::uint64_t size = storedChunkBytes(column.dataset, offset);
    RawChunk chunk = {&read, first, count, 0, {}, nullptr, nullptr};
    if (size > column.chunkBytes + column.chunkBytes / 8 + 2048 || size * kLargestDeflateRatio < column.chunkBytes) {
      chunk.failDamaged("it has the wrong size");
    }
    chunk.stored = {take(size), size};
    chunk.inflated = take(column.chunkBytes);
    chunk.unshuffled = take(read.needsConversion() ? column.chunkBytes : 0);
    chunk.skippedFilters = readStoredChunk(column.dataset, offset, chunk.stored.data());
    chunks_.push_back(chunk);
  }

  void unpack() {
    context_.poll();
    inflaters_.resize(std::max(inflaters_.size(), std::min<std::size_t>(context_.threads(), chunks_.size())));
    context_.timeAsCoding([&] {
      runJobs(chunks_.size(), context_.threads(), [&](std::size_t job, unsigned worker) {
        within(chunks_[job].read->column->name, [&] { chunks_[job].unpack(inflaters_[worker]); });
      });
    });
    chunks_.clear();
    used_ = 0;
  }

 private:
  std::uint8_t* take(std::uint64_t size) { return memory_.get() + std::exchange(used_, used_ + alignedSize(size)); }

  IoContext& context_;
  Buffer<std::uint8_t> memory_;
  std::uint64_t capacity_;
  std::uint64_t used_ = 0;
  std::vector<RawChunk> chunks_;
  std::vector<Inflater> inflaters_;
};

void readRawChunks(const ColumnRead& read, ChunkBatch& batch) {
  const StoredColumn& column = *read.column;
  const std::uint64_t chunkEntries = column.chunkSteps * column.stride;
  for (std::uint64_t first = 0; first < column.entries; first += chunkEntries) {
    if (!batch.hasRoomFor(column)) batch.unpack();
    within(column.name, [&] { batch.add(read, first, std::min(chunkEntries, column.entries - first)); });
  }
}

}  // namespace

void readColumns(const std::vector<ColumnRead>& reads, IoContext& context, Unwritten unwritten) {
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
  ChunkBatch batch(context, batchBytes);
  for (const ColumnRead* read : rawReads) readRawChunks(*read, batch);
  batch.unpack();
}

std::uint64_t scratchBytesToRead(const StoredColumn& column, unsigned threads) {
  if (column.entries == 0) return 0;
  if (column.pipeline) return batchBytesFor(column, threads);
  return 4 * kMiB + 4 * column.backing.largestChunkBytes();
}

}  // namespace tpczip::detail
