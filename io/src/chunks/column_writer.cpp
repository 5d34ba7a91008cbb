#include "chunks/column_writer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "chunks/filters.hpp"
#include "hdf5/objects.hpp"
#include "hdf5/types.hpp"
#include "system/workers.hpp"

namespace tpczip::detail {
namespace {

// Small enough for a core's own cache, and for HDF5's default chunk cache when others read the file.
constexpr std::uint64_t kWrittenChunkBytes = std::uint64_t{512} << 10;
constexpr std::uint64_t kWrittenSlabBytes = std::uint64_t{16} << 20;
constexpr std::size_t kMostChunksInBatch = 256;

/// Chunks are of equal size, since the last is stored whole too.
std::uint64_t stepsInChunk(std::uint64_t steps, std::uint64_t stepBytes) {
  const std::uint64_t chunks = (steps * stepBytes + kWrittenChunkBytes - 1) / kWrittenChunkBytes;
  return (steps + chunks - 1) / chunks;
}

/// A dataset that is being filled, in steps along its first axis.
struct OpenColumn {
  OpenColumn(const ColumnWrite& from, Packing packing, int deflateLevel)
      : write(&from),
        entryBytes(H5Tget_size(from.type)),
        stepBytes(entryBytes),
        isVariable(hasVariableLength(from.type)) {
    for (std::size_t axis = 1; axis < from.extents.size(); ++axis) stepBytes *= from.extents[axis];
    const auto rank = static_cast<int>(from.extents.size());
    const Handle properties(from.properties == H5P_DEFAULT ? H5Pcreate(H5P_DATASET_CREATE) : H5Pcopy(from.properties),
                            kCannotWrite);
    if (packing != Packing::contiguous && bytes() != 0) {
      chunkSteps = stepsInChunk(steps(), stepBytes);
      checked(H5Pset_chunk(properties, rank, withSteps(chunkSteps).data()), kCannotWrite);
      if (isVariable) {
        // HDF5 takes neither shuffle nor Fletcher-32 for such values.
        checked(H5Pset_deflate(properties, deflateLevel), kCannotWrite);
      } else if (packing == Packing::deflated) {
        checked(H5Pset_shuffle(properties), kCannotWrite);
        checked(H5Pset_deflate(properties, deflateLevel), kCannotWrite);
      } else {
        checked(H5Pset_fletcher32(properties), kCannotWrite);
      }
    }
    const Handle space(H5Screate_simple(rank, from.extents.data(), nullptr), kCannotWrite);
    dataset = createDataset(from.parent, from.name, from.type, space, properties);
  }

  [[nodiscard]] std::uint64_t steps() const { return write->extents[0]; }
  [[nodiscard]] std::uint64_t bytes() const { return steps() * stepBytes; }

  [[nodiscard]] std::vector<hsize_t> withSteps(std::uint64_t count) const {
    std::vector<hsize_t> extents = write->extents;
    extents[0] = count;
    return extents;
  }

  [[nodiscard]] std::vector<hsize_t> offsetOf(std::uint64_t step) const {
    std::vector<hsize_t> offset(write->extents.size());
    offset[0] = step;
    return offset;
  }

  [[nodiscard]] const std::uint8_t* valuesAt(std::uint64_t step) const {
    return static_cast<const std::uint8_t*>(write->values) + step * stepBytes;
  }

  const ColumnWrite* write;
  std::size_t entryBytes;
  std::uint64_t stepBytes;
  bool isVariable;
  std::uint64_t chunkSteps = 0;
  Handle dataset;
};

struct ChunkToWrite {
  const OpenColumn* column;
  std::uint64_t firstStep;

  [[nodiscard]] PlainChunk plain(Packing packing, int deflateLevel) const {
    return {column->valuesAt(firstStep),
            std::min(column->chunkSteps, column->steps() - firstStep) * column->stepBytes,
            column->chunkSteps * column->stepBytes,
            column->entryBytes,
            packing,
            deflateLevel};
  }
};

/// What each thread needs to pack some chunks, which all have one packing and level.
class ChunkPackers {
 public:
  ChunkPackers(std::span<const PlainChunk> all, unsigned threads)
      : workers_(static_cast<unsigned>(std::min<std::size_t>(usableThreads(threads), all.size()))) {
    for (const PlainChunk& chunk : all) largest_ = std::max(largest_, chunk.wholeBytes);
    room_ = largest_ + Deflater::bound(largest_);
    scratch_ = makeBuffer<std::uint8_t>(workers_ * room_);
    while (deflaters_.size() < workers_ && all.front().packing == Packing::deflated)
      deflaters_.emplace_back(all.front().deflateLevel);
  }

  [[nodiscard]] std::size_t mostBytes() const { return room_ - largest_; }

  void pack(std::span<const PlainChunk> chunks, std::span<std::vector<std::uint8_t>> packed) {
    runJobs(chunks.size(), workers_, [&](std::size_t job, unsigned worker) {
      const PlainChunk& chunk = chunks[job];
      std::uint8_t* const planes = &scratch_[worker * room_];
      std::uint8_t* const bytes = planes + largest_;
      const std::size_t size = chunk.packing == Packing::deflated ? deflated(chunk, deflaters_[worker], planes, bytes)
                                                                  : checksummed(chunk, bytes);
      packed[job].assign(bytes, bytes + size);
    });
  }

 private:
  static std::size_t checksummed(const PlainChunk& chunk, std::uint8_t* packed) {
    shuffle(chunk.values, chunk.usedBytes, 1, packed, chunk.wholeBytes);
    const std::uint32_t checksum = fletcher32({packed, chunk.wholeBytes});
    std::memcpy(packed + chunk.wholeBytes, &checksum, sizeof checksum);
    return chunk.wholeBytes + sizeof checksum;
  }

  static std::size_t deflated(const PlainChunk& chunk, Deflater& deflater, std::uint8_t* planes, std::uint8_t* packed) {
    const std::size_t size = chunk.entryBytes;
    shuffle(chunk.values, chunk.usedBytes / size, size, planes, chunk.wholeBytes / size);
    return deflater.deflate({planes, chunk.wholeBytes}, chunk.wholeBytes / size, packed);
  }

  unsigned workers_;
  std::size_t largest_ = 0;
  std::size_t room_ = 0;
  Buffer<std::uint8_t> scratch_;
  std::vector<Deflater> deflaters_;
};

void writeThroughLibrary(const OpenColumn& column, const std::function<void()>& progress) {
  const std::uint64_t slabSteps = column.chunkSteps != 0 ? column.chunkSteps : kWrittenSlabBytes / column.stepBytes;
  const ColumnWrite& write = *column.write;
  const auto copied =
      makeBuffer<std::uint8_t>(write.original != nullptr ? std::min(slabSteps, column.steps()) * column.stepBytes : 0);
  for (std::uint64_t step = 0; step < column.steps(); step += slabSteps) {
    const Extents count = column.withSteps(std::min(slabSteps, column.steps() - step));
    if (write.original != nullptr) write.original->backing.read(write.type, column.offsetOf(step), count, copied.get());
    const BoxSelection box(column.dataset, column.offsetOf(step), count);
    checked(H5Dwrite(column.dataset, write.type, box.inMemory, box.inFile, H5P_DEFAULT,
                     write.original != nullptr ? copied.get() : column.valuesAt(step)),
            kCannotWrite);
    progress();
  }
}

void copyChunks(const std::vector<ChunkToWrite>& chunks, const std::function<void()>& progress) {
  for (const auto [column, firstStep] : chunks) {
    copyStoredChunk(column->write->original->dataset, column->dataset, column->offsetOf(firstStep));
    progress();
  }
}

void writeChunks(const std::vector<ChunkToWrite>& chunks, Packing packing, IoContext& context,
                 const std::function<void()>& progress, const PackedChunks* ahead) {
  const auto packedAhead = [&](const ChunkToWrite& chunk) {
    return ahead != nullptr ? ahead->find(chunk.plain(packing, context.deflateLevel()))
                            : std::span<const std::uint8_t>();
  };
  std::vector<PlainChunk> lacking;
  for (const ChunkToWrite& chunk : chunks) {
    if (packedAhead(chunk).empty()) lacking.push_back(chunk.plain(packing, context.deflateLevel()));
  }
  ChunkPackers packers(lacking, context.threads());
  const std::size_t batch = std::min({lacking.size(), std::size_t{8} * context.threads() - 7, kMostChunksInBatch});
  std::vector<std::vector<std::uint8_t>> packed(batch);
  // A worker's first allocation would reserve a heap of its own, which counts under ulimit -v.
  for (auto& bytes : packed) bytes.reserve(packers.mostBytes());
  std::size_t next = 0;
  for (const ChunkToWrite& chunk : chunks) {
    std::span<const std::uint8_t> bytes = packedAhead(chunk);
    if (bytes.empty()) {
      const auto some = std::span(lacking).subspan(next, std::min(batch, lacking.size() - next));
      if (next % batch == 0) context.timeAsCoding([&] { packers.pack(some, packed); });
      bytes = packed[next++ % batch];
    }
    checked(H5Dwrite_chunk(chunk.column->dataset, H5P_DEFAULT, 0, chunk.column->offsetOf(chunk.firstStep).data(),
                           bytes.size(), bytes.data()),
            kCannotWrite);
    progress();
  }
}

}  // namespace

void PackedChunks::addColumn(const PlainChunk& whole) {
  if (whole.usedBytes == 0) return;
  PlainChunk chunk = whole;
  chunk.wholeBytes = stepsInChunk(whole.usedBytes / whole.entryBytes, whole.entryBytes) * whole.entryBytes;
  for (std::size_t first = 0; first < whole.usedBytes; first += chunk.wholeBytes) {
    chunk.values = whole.values + first;
    chunk.usedBytes = std::min(chunk.wholeBytes, whole.usedBytes - first);
    noted_.push_back(chunk);
  }
}

void PackedChunks::pack(unsigned threads) {
  const std::vector<PlainChunk> chunks = std::exchange(noted_, {});
  std::vector<std::vector<std::uint8_t>> packed(chunks.size());
  ChunkPackers(chunks, threads).pack(chunks, packed);
  for (std::size_t index = 0; index < chunks.size(); ++index) packed_[chunks[index]] = std::move(packed[index]);
}

std::span<const std::uint8_t> PackedChunks::find(const PlainChunk& chunk) const {
  const auto found = packed_.find(chunk);
  if (found == packed_.end()) return {};
  return found->second;
}

void writeColumns(const std::vector<ColumnWrite>& writes, Packing packing, IoContext& context,
                  const std::function<void()>& progress, const PackedChunks* ahead) {
  std::vector<OpenColumn> columns;
  columns.reserve(writes.size());
  for (const ColumnWrite& write : writes) columns.emplace_back(write, packing, context.deflateLevel());
  std::vector<ChunkToWrite> chunks;
  for (const OpenColumn& column : columns) {
    if (column.bytes() == 0) continue;
    if (column.chunkSteps == 0 || column.isVariable) {
      writeThroughLibrary(column, progress);
      continue;
    }
    for (std::uint64_t step = 0; step < column.steps(); step += column.chunkSteps) chunks.push_back({&column, step});
  }
  if (writes.front().original != nullptr) {
    copyChunks(chunks, progress);
  } else {
    writeChunks(chunks, packing, context, progress, ahead);
  }
  for (OpenColumn& column : columns) column.dataset.close();
}

}  // namespace tpczip::detail
