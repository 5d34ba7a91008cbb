#include <libdeflate.h>
#include <zstd.h>

#include <span>
#include <stdexcept>

#include "suite.hpp"

namespace tpczip::perf {
namespace {

using ByteSpan = std::span<const std::uint8_t>;
using Buffer = std::vector<std::uint8_t>;

struct RawColumn {
  ByteSpan bytes;
  std::size_t width;
};

/// A general-purpose compressor at level 1. `pack` gives the size, and `unpack` whether it succeeded.
struct Peer {
  std::string name;
  std::function<std::size_t(const RawColumn&, Buffer&)> pack;
  std::function<bool(ByteSpan, const RawColumn&, Buffer&)> unpack;
};

template <class... Views>
std::vector<RawColumn> rawColumns(const Views&... views) {
  return {RawColumn{{reinterpret_cast<const std::uint8_t*>(views.data()), views.size() * sizeof(*views.data())},
                    sizeof(*views.data())}...};
}

Peer zstdPeer() {
  return {"zstd",
          [](const RawColumn& column, Buffer& to) {
            const std::size_t size = ZSTD_compress(to.data(), to.size(), column.bytes.data(), column.bytes.size(), 1);
            return ZSTD_isError(size) != 0 ? 0 : size;
          },
          [](ByteSpan from, const RawColumn& column, Buffer& to) {
            return ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == column.bytes.size();
          }};
}

void transposeBytes(const std::uint8_t* from, std::size_t rows, std::size_t columns, std::uint8_t* to) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) to[column * rows + row] = from[row * columns + column];
  }
}

/// Deflate after a byte shuffle, as HDF5's filters do it.
Peer deflatePeer() {
  const std::shared_ptr<libdeflate_compressor> packer(libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  const std::shared_ptr<libdeflate_decompressor> unpacker(libdeflate_alloc_decompressor(),
                                                          libdeflate_free_decompressor);
  const auto planes = std::make_shared<Buffer>();
  return {"shuffle_deflate",
          [=](const RawColumn& column, Buffer& to) {
            const std::size_t size = column.bytes.size();
            planes->resize(std::max(planes->size(), size));
            transposeBytes(column.bytes.data(), size / column.width, column.width, planes->data());
            return libdeflate_zlib_compress(packer.get(), planes->data(), size, to.data(), to.size());
          },
          [=](ByteSpan from, const RawColumn& column, Buffer& to) {
            const std::size_t size = column.bytes.size();
            const libdeflate_result result =
                libdeflate_zlib_decompress(unpacker.get(), from.data(), from.size(), planes->data(), size, nullptr);
            transposeBytes(planes->data(), column.width, size / column.width, to.data());
            return result == LIBDEFLATE_SUCCESS;
          }};
}

/// A peer's work on the seven cluster columns, each in one call.
class PeerRun {
 public:
  PeerRun(Peer peer, const HostFrame& frame)
      : peer_(std::move(peer)),
        columns_(
            rawColumns(frame.time, frame.pad, frame.sigmaTime, frame.sigmaPad, frame.qMax, frame.qTot, frame.flags)),
        sizes_(columns_.size()),
        unpacked_(columns_.front().bytes.size()) {
    for (const RawColumn& column : columns_) packed_.emplace_back(2 * ZSTD_compressBound(column.bytes.size()));
  }

  std::size_t pack() {
    std::size_t total = 0;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      sizes_[at] = peer_.pack(columns_[at], packed_[at]);
      if (sizes_[at] == 0) throw std::runtime_error(peer_.name + " failed to compress");
      total += sizes_[at];
    }
    return total;
  }

  void unpack() {
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (!peer_.unpack({packed_[at].data(), sizes_[at]}, columns_[at], unpacked_)) {
        throw std::runtime_error(peer_.name + " failed to decompress");
      }
    }
  }

 private:
  Peer peer_;
  std::vector<RawColumn> columns_;
  std::vector<Buffer> packed_;
  std::vector<std::size_t> sizes_;
  Buffer unpacked_;
};

Work packingWork(const Peer& peer, const HostFrame& frame) {
  const auto run = std::make_shared<PeerRun>(peer, frame);
  return {frame.time.size(), [run](Counters& counters) { counters["bytes"] += static_cast<double>(run->pack()); }};
}

Work unpackingWork(const Peer& peer, const HostFrame& frame) {
  const auto run = std::make_shared<PeerRun>(peer, frame);
  run->pack();
  return {frame.time.size(), [run](Counters&) { run->unpack(); }};
}

}  // namespace

void addZ(const Suite& suite) {
  suite.add("yardstick/Z", [&suite] { return packingWork(zstdPeer(), suite.base()); });
}

void addPeers(const Suite& suite) {
  for (const Peer& peer : {zstdPeer(), deflatePeer()}) {
    suite.add("peers/compress/" + peer.name, [&suite, peer] { return packingWork(peer, suite.base()); });
    suite.add("peers/decompress/" + peer.name, [&suite, peer] { return unpackingWork(peer, suite.base()); });
  }
}

}  // namespace tpczip::perf
