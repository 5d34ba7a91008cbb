#include "cuda_peers.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#endif
#ifdef TPCZIP_WITH_NVCOMP
#include <nvcomp/ans.hpp>
#endif

namespace tpczip::perf {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

/// CUB's calls only give the size of their memory if they get none.
template <class Call>
void callCub(const ExecSpace& exec, Bytes<DeviceSpace>& temporary, const Call& call) {
  std::size_t bytes = 0;
  cudaError_t status = call(nullptr, bytes);
  temporary.allocate(exec, bytes);
  if (status == cudaSuccess) status = call(temporary.view.data(), bytes);
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUB: ") + cudaGetErrorString(status));
}

}  // namespace

void sumWithCub(const ExecSpace& exec, const DeviceView<std::uint32_t>& from, const DeviceView<std::uint32_t>& to,
                Bytes<DeviceSpace>& temporary) {
  callCub(exec, temporary, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(memory, bytes, from.data(), to.data(), static_cast<int>(from.size()),
                                         exec.cuda_stream());
  });
}

void sortWithCub(const ExecSpace& exec, const DeviceView<std::uint32_t>& starts, const KeysAndIndices& from,
                 const KeysAndIndices& to, Bytes<DeviceSpace>& temporary) {
  callCub(exec, temporary, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::SortPairs(memory, bytes, from.keys.data(), to.keys.data(), from.indices.data(),
                                               to.indices.data(), static_cast<int>(from.keys.size()),
                                               static_cast<int>(starts.size() - 1), starts.data(), starts.data() + 1,
                                               exec.cuda_stream());
  });
}

#endif

#ifdef TPCZIP_WITH_NVCOMP

namespace {

/// All columns as one batch, so that nvCOMP too can fill the card with one launch.
class NvcompBatch {
 public:
  explicit NvcompBatch(const DeviceCompressedFrame& columns) {
    std::vector<std::size_t> sizes;
    forEachColumn(
        [&](ColumnInfo, const auto& view) {
          if (view.size() == 0) return;
          columns_.push_back(reinterpret_cast<const std::uint8_t*>(view.data()));
          sizes.push_back(view.size() * sizeof(*view.data()));
        },
        columns);
    encoding_ = manager_.configure_compression(sizes);
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      coded_.push_back(memory_.emplace_back("perf::nvcompCoded", encoding_[at].max_compressed_buffer_size).data());
      decoded_.push_back(memory_.emplace_back("perf::nvcompDecoded", sizes[at]).data());
    }
    encode();
    for (const std::size_t size : manager_.get_compressed_output_size(coded_.data(), coded_.size())) bytes_ += size;
    decoding_ = manager_.configure_decompression(coded_.data(), coded_.size());
  }

  void encode() {
    manager_.compress(columns_.data(), coded_.data(), encoding_);
    ExecSpace().fence();
  }

  void decode() {
    manager_.decompress(decoded_.data(), coded_.data(), decoding_);
    ExecSpace().fence();
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t kChunkBytes = 64 << 10;

  nvcomp::ANSManager manager_{kChunkBytes, nvcompBatchedANSCompressDefaultOpts, nvcompBatchedANSDecompressDefaultOpts,
                              ExecSpace().cuda_stream()};
  std::vector<DeviceView<std::uint8_t>> memory_;
  std::vector<const std::uint8_t*> columns_;
  std::vector<std::uint8_t*> coded_;
  std::vector<std::uint8_t*> decoded_;
  std::vector<nvcomp::CompressionConfig> encoding_;
  std::vector<nvcomp::DecompressionConfig> decoding_;
  std::size_t bytes_ = 0;
};

}  // namespace

Work nvcompWork(const std::shared_ptr<Pipeline>& pipeline, bool decodes) {
  return {pipeline->clusters.time.size(),
          [pipeline, decodes, batch = std::make_shared<NvcompBatch>(pipeline->columns)](Counters& counters) {
            if (decodes) return batch->decode();
            batch->encode();
            counters["bytes"] += static_cast<double>(batch->bytes());
          }};
}

#endif

}  // namespace tpczip::perf
