#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tpczip/header.hpp"

namespace tpczip {

enum class FileKind : std::uint8_t { clusters, compressed };
enum class Encoding : std::uint8_t { columns, ans };

/// A frame of a cluster file, as its metadata gives it.
struct ClusterFrameInfo {
  FrameShape shape;
  float solenoidBz = 0;
  std::int32_t maxTimeBin = 0;
  std::uint64_t scratchBytes = 0;  ///< The most memory that `read` takes beside the frame, and frees again.
};

/// A frame of a compressed file, as its metadata gives it.
struct CompressedFrameInfo {
  FrameHeader header;
  Encoding encoding = Encoding::columns;
  bool verified = false;
  std::uint64_t ansBytes = 0;      ///< 0 with the encoding `columns`.
  std::uint64_t scratchBytes = 0;  ///< The most memory that `read` takes beside the frame, and frees again.
  bool hasOwnColumns = false;      ///< The user's, under `clusters/`.
  /// Only for columns that O2 made with its track model, and not in files of release 1.
  std::optional<Witnesses> witnesses{};
  /// The columns are O2's, and get their digest and their variant of the track model from their first decoding.
  bool lacksDigest = false;
  /// The frame lies in its archive as it did in the CTF file, and is read as `columns`. It has its variant in any case.
  bool isInRest = false;
};

struct DatasetInfo {
  std::string name;  ///< Below the frame, such as `clusters/time`, `qTotU` or `ans`.
  std::uint64_t entries = 0;
  std::uint64_t storedBytes = 0;
};

/// Where decompressed clusters came from, so that their frame can record what was rejected, truncated and filtered.
struct DecodedFrom {
  FrameHeader header;
  Filters filters;
  /// For each decoded cluster, 0 if it was dropped. It is needed only for the user's own columns, if any was.
  std::span<const std::uint8_t> kept{};
  std::optional<Witnesses> witnesses{};
  /// If a selection has dropped tracks, the stored index of each that is left.
  std::span<const std::uint32_t> tracks{};
};

/// The field and the frame length as the user states them. Each fills in for a buffer that lacks it, and is an Error
/// if the buffer says otherwise. One that neither has is an Error too.
struct Conditions {
  std::optional<float> solenoidBz;
  std::optional<std::int32_t> maxTimeBin;
};

}  // namespace tpczip
