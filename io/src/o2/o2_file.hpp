#pragma once

#include <vector>

#include "o2/layouts.hpp"
#include "tpczip/descriptor.hpp"
#include "tpczip/internal/io_context.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::detail {

/// An open file that should hold one of O2's buffers.
struct O2File {
  O2File(const std::filesystem::path& path, IoOptions options);

  /// Throws unless the file has `needed` bytes for `what`.
  void checkHolds(std::uint64_t needed, const std::string& what) const;
  /// Throws unless all that follows the buffer, which has `bytes`, is padding of zeros.
  void checkEndsAfter(std::uint64_t bytes) const;
  /// Polls for cancellation as it goes.
  void readBytes(std::uint64_t offset, void* bytes, std::uint64_t count) const;
  [[nodiscard]] std::vector<std::uint32_t> readRowCounts(std::uint64_t offset) const;
  [[nodiscard]] O2Format guessFormat() const;

  IoContext context;
  Descriptor descriptor;
  std::uint64_t size;
};

std::uint64_t sumOfRowCounts(const std::vector<std::uint32_t>& counts);

/// Both values, each from the buffer or else from the user. Throws if neither has it, or if they differ. `run` is
/// that of a CTF file's entry, for the message.
Conditions settleConditions(const Conditions& stored, const Conditions& stated,
                            std::optional<std::uint64_t> run = std::nullopt);
/// The same in a header from `headerOf`. A blank frame needs neither.
void settleConditions(FrameHeader& header, bool isBlank, const Conditions& stated,
                      std::optional<std::uint64_t> run = std::nullopt);

/// Without those values that stand for "unknown".
Conditions knownConditions(float solenoidBz, std::int32_t maxTimeBin);

/// A flat cluster buffer, alone or inside a dump, whose counts fit the file.
class O2ClusterBuffer {
 public:
  O2ClusterBuffer(const O2File& file, O2Format format, const Conditions& stated);

  [[nodiscard]] ClusterFrameInfo info() const {
    return {shape_, conditions_.solenoidBz.value_or(0), conditions_.maxTimeBin.value_or(0)};
  }
  void read(const O2File& file, const ExecSpace& exec, HostFrame& frame) const;

 private:
  void openDump(const O2File& file, const Conditions& stated);
  void openFlat(const O2File& file, const Conditions& stated);

  FrameShape shape_;
  Conditions conditions_;
  std::vector<std::uint32_t> counts_;
  std::uint64_t clustersOffset_ = 0;
};

/// A flat compressed buffer, whose columns lie within the file.
class O2CompressedBuffer {
 public:
  O2CompressedBuffer(const O2File& file, const Conditions& stated);

  [[nodiscard]] const FrameHeader& header() const { return header_; }
  void read(const O2File& file, const ExecSpace& exec, HostCompressedFrame& compressed) const;

 private:
  void checkColumns(const O2File& file) const;
  [[nodiscard]] std::uint64_t storedEntries(Length length) const;

  O2CompressedHeader stored_ = {};
  FrameHeader header_;
};

}  // namespace tpczip::detail
