#include "chunks/column_writer.hpp"

#include <algorithm>
#include <cstring>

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
      // Chunks of equal size, since the last is stored whole too.
      const std::uint64_t chunks = (bytes() + kWrittenChunkBytes - 1) / kWrittenChunkBytes;
      chunkSteps = (steps() + chunks - 1) / chunks;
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

  [[nodiscard]] std::size_t wholeBytes() const { return column->chunkSteps * column->stepBytes; }
  [[nodiscard]] std::size_t usedBytes() const {
    return std::min(column->chunkSteps, column->steps() - firstStep) * column->stepBytes;
  }

  std::size_t packChecksummed(std::uint8_t* packed) const {
    shuffle(column->valuesAt(firstStep), usedBytes(), 1, packed, wholeBytes());
    const std::uint32_t checksum = fletcher32({packed, wholeBytes()});
    std::memcpy(packed + wholeBytes(), &checksum, sizeof checksum);
    return wholeBytes() + sizeof checksum;
  }

  std::size_t packDeflated(Deflater& deflater, std::uint8_t* planes, std::uint8_t* packed) const {
    const std::size_t size = column->entryBytes;
    shuffle(column->valuesAt(firstStep), usedBytes() / size, size, planes, wholeBytes() / size);
    return deflater.deflate({planes, wholeBytes()}, wholeBytes() / size, packed);
  }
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
                 const std::function<void()>& progress) {
  std::size_t largest = 0;
  for (const ChunkToWrite& chunk : chunks) largest = std::max(largest, chunk.wholeBytes());
  const std::size_t room = Deflater::bound(largest);
  const std::size_t batch = std::min({chunks.size(), std::size_t{8} * context.threads() - 7, kMostChunksInBatch});
  const auto workers = static_cast<unsigned>(std::min<std::size_t>(context.threads(), batch));
  // All is allocated here: a worker's first allocation would reserve a heap of its own, which counts under ulimit -v.
  const auto packed = makeBuffer<std::uint8_t>(batch * room);
  const auto planes = makeBuffer<std::uint8_t>(workers * largest);
  std::vector<std::size_t> sizes(batch);
  std::vector<Deflater> deflaters;
  while (packing == Packing::deflated && deflaters.size() < workers) deflaters.emplace_back(context.deflateLevel());

  for (std::size_t first = 0; first < chunks.size(); first += batch) {
    const std::size_t jobs = std::min(batch, chunks.size() - first);
    context.timeAsCoding([&] {
      runJobs(jobs, workers, [&](std::size_t job, unsigned worker) {
        const ChunkToWrite& chunk = chunks[first + job];
        sizes[job] = packing == Packing::deflated
                         ? chunk.packDeflated(deflaters[worker], &planes[worker * largest], &packed[job * room])
                         : chunk.packChecksummed(&packed[job * room]);
      });
    });
    for (std::size_t job = 0; job < jobs; ++job) {
      const auto [column, firstStep] = chunks[first + job];
      checked(H5Dwrite_chunk(column->dataset, H5P_DEFAULT, 0, column->offsetOf(firstStep).data(), sizes[job],
                             &packed[job * room]),
              kCannotWrite);
    }
    progress();
  }
}

}  // namespace

void writeColumns(const std::vector<ColumnWrite>& writes, Packing packing, IoContext& context,
                  const std::function<void()>& progress) {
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
    writeChunks(chunks, packing, context, progress);
  }
  for (OpenColumn& column : columns) column.dataset.close();
}

}  // namespace tpczip::detail
