#pragma once

// Dumps one frame of ALICE O2's TPC tracker, with its tracks and attachment words, for `tpczip import`.
// Copy this file into your code: it needs C++11 and its standard library, and nothing else.
//
//   tpczip::O2Dump dump(solenoidBzInKiloGauss, maxTimeBin);
//   dump.setClusters(io.clustersNative->nClusters, io.clustersNative->clustersLinear, io.mergedTrackHitAttachment);
//   for (unsigned i = 0; i < io.nMergedTracks; ++i) {
//     const auto& track = io.mergedTracks[i];
//     dump.addTrack(track.GetParam().GetQPt(), track.OK(), track.MergedLooper());
//     for (unsigned k = 0; k < track.NClusters(); ++k) {
//       const auto& hit = io.mergedTrackHits[track.FirstClusterRef() + k];
//       dump.addHit(hit.num, hit.state);
//     }
//   }
//   dump.write("tf0.o2dump");

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

// NOLINTBEGIN(modernize-*): this header keeps to C++11.
namespace tpczip {

class O2Dump {
 public:
  static constexpr std::uint64_t kMagic = 0x504D55445A435054;  ///< The bytes "TPCZDUMP".
  static constexpr std::uint32_t kVersion = 1;

  // A file is, in little-endian order: the Header, O2's flat cluster buffer, the attachment words if there are any,
  // the Tracks and the Hits.
  struct Header {
    std::uint64_t magic;
    std::uint32_t version;
    std::uint32_t hasAttachment;
    float solenoidBz;
    std::int32_t maxTimeBin;
    std::uint64_t clusters;
    std::uint64_t tracks;
    std::uint64_t hits;
  };
  struct Track {
    float qPt;
    std::uint32_t nHits;
    std::uint8_t ok;
    std::uint8_t looper;
    std::uint16_t unused;
  };
  struct Hit {
    std::uint32_t cluster;
    std::uint8_t state;
    std::uint8_t unused[3];
  };

  /// `maxTimeBin` is the last time bin of a continuous frame, and 0 for a triggered one.
  O2Dump(float solenoidBz, std::int32_t maxTimeBin) : solenoidBz_(solenoidBz), maxTimeBin_(maxTimeBin) {}

  /// Takes the clusters in their linear order, and one attachment word for each, or null. It does not copy these two
  /// arrays: they must live until `write`.
  template <class ClusterNative>
  void setClusters(const std::uint32_t (&nClusters)[36][152], const ClusterNative* clusters,
                   const std::uint32_t* attachment) {
    static_assert(sizeof(ClusterNative) == kClusterBytes, "ClusterNative is expected to have 12 bytes");
    std::memcpy(counts_.data(), nClusters, sizeof nClusters);
    clusters_ = clusters;
    attachment_ = attachment;
  }

  /// Add every track, in order, the failed ones too: the attachment words refer to tracks by their index.
  void addTrack(float qPt, bool ok, bool mergedLooper) { tracks_.push_back(Track{qPt, 0, ok, mergedLooper, 0}); }

  /// Adds a hit to the track that was added last.
  void addHit(std::uint32_t cluster, std::uint8_t state) {
    if (tracks_.empty()) throw std::logic_error("tpczip::O2Dump: addHit needs addTrack first");
    hits_.push_back(Hit{cluster, state, {0, 0, 0}});
    ++tracks_.back().nHits;
  }

  /// Writes the file, whole or not at all. Throws std::runtime_error if it cannot.
  void write(const std::string& path) const {
    const std::string temporary = path + ".part";
    std::FILE* file = std::fopen(temporary.c_str(), "wb");
    if (file != nullptr) {
      const bool written = writeTo(file);
      if (std::fclose(file) == 0 && written && std::rename(temporary.c_str(), path.c_str()) == 0) return;
    }
    const std::string cause = std::strerror(errno);
    std::remove(temporary.c_str());
    throw std::runtime_error(path + ": cannot write: " + cause);
  }

 private:
  static constexpr std::size_t kClusterBytes = 12;

  static bool put(std::FILE* file, const void* entries, std::size_t size, std::size_t count) {
    return count == 0 || std::fwrite(entries, size, count, file) == count;
  }

  bool writeTo(std::FILE* file) const {
    std::uint64_t clusters = 0;
    for (const std::uint32_t count : counts_) clusters += count;
    const bool hasAttachment = attachment_ != nullptr;
    const Header header = {kMagic,      kVersion, hasAttachment,  solenoidBz_,
                           maxTimeBin_, clusters, tracks_.size(), hits_.size()};
    return put(file, &header, sizeof header, 1) && put(file, counts_.data(), sizeof(std::uint32_t), counts_.size()) &&
           put(file, clusters_, kClusterBytes, clusters) &&
           put(file, attachment_, sizeof(std::uint32_t), hasAttachment ? clusters : 0) &&
           put(file, tracks_.data(), sizeof(Track), tracks_.size()) &&
           put(file, hits_.data(), sizeof(Hit), hits_.size());
  }

  float solenoidBz_;
  std::int32_t maxTimeBin_;
  std::vector<std::uint32_t> counts_ = std::vector<std::uint32_t>(std::size_t{36} * 152);
  const void* clusters_ = nullptr;
  const std::uint32_t* attachment_ = nullptr;
  std::vector<Track> tracks_;
  std::vector<Hit> hits_;
};

}  // namespace tpczip
// NOLINTEND(modernize-*)
