#include "tpczip/internal/recoding.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "frames.hpp"
#include "recoding/directions.hpp"
#include "support/codec_calls.hpp"
#include "support/resealed.hpp"
#include "tpczip/file_reader.hpp"
#include "tpczip/witnesses.hpp"

namespace tpczip::test {
namespace {

constexpr std::uint8_t kRecodedMethod = 3;

HostCompressedFrame asIfFromO2(const HostFrame& frame, CompressionSettings settings = kLossy) {
  settings.model = TrackModel::o2;
  HostCompressedFrame columns = compressed(frame, settings);
  columns.header.settingsKnown = false;
  return columns;
}

/// Turns the order of the tracks round, and with it that of each column's runs.
void reverseTracks(const HostCompressedFrame& columns) {
  const std::vector<std::uint32_t> lengths = valuesOf(columns.nTrackClusters);
  forEachColumn(
      [&](ColumnInfo column, const auto& view) {
        if (column.length == Length::unattached || column.length == Length::row) return;
        auto* next = view.data();
        for (const std::uint32_t length : lengths) {
          auto* const first = next;
          next += column.length == Length::track ? 1 : length - (column.length == Length::residual ? 1 : 0);
          std::reverse(first, next);
        }
        std::reverse(view.data(), next);
      },
      columns);
}

struct RecodingCalls {
  Workspace workspace;
  ExecSpace exec{};
  detail::Recoding memory{};
  DeviceCompressedFrame columns{};
  Bytes<DeviceSpace> coded{};
  DeviceFrame frame{};

  std::optional<detail::Survey> survey(const HostCompressedFrame& ofO2) {
    toDevice(exec, ofO2, columns);
    return detail::surveyColumns(exec, columns, workspace, memory);
  }

  ByteVector smallest(const HostCompressedFrame& ofO2, bool findsTracks) {
    EXPECT_TRUE(survey(ofO2).value().isReversible);
    detail::encodeSmallest(exec, columns, findsTracks, workspace, memory, coded);
    const Bytes<MirrorSpace> host = hostCopy(coded);
    return {host.view.data(), host.view.data() + host.view.size()};
  }

  /// Of the bytes in `coded`.
  HostFrame clusters(const FrameHeader& header, bool withTracks) {
    DeviceCompressedFrame own;
    detail::decodeRecoded(exec, header, coded.view, withTracks, workspace, own);
    detail::decompressRecoded(exec, header, own, withTracks, workspace, frame);
    return hostCopy(frame);
  }
};

/// Expects the same bytes from both shapes, and from those O2's columns, clusters and tracks. Gives the bytes.
ByteVector expectRecoded(const HostCompressedFrame& ofO2, bool findsTracks) {
  ByteVector first;
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    RecodingCalls calls{Workspace(kernels)};
    const ByteVector bytes = calls.smallest(ofO2, findsTracks);
    if (first.empty()) first = bytes;
    EXPECT_TRUE(bytes == first);
    EXPECT_EQ(bytes.at(0), kRecodedMethod);
    EXPECT_EQ(difference(ansDecoded(ofO2.header, bytes, kernels), ofO2), "");
    for (const bool withTracks : {false, true})
      EXPECT_EQ(difference(calls.clusters(ofO2.header, withTracks), decompressed(ofO2, {withTracks, {}})), "");
  }
  return first;
}

TEST(Recoding, IsSmallerAndGivesO2sColumnsBack) {
  for (const bool differences : {true, false}) {
    const HostCompressedFrame ofO2 = asIfFromO2(simulatedFrame(1, 30'000), lossy({.differences = differences}));
    reverseTracks(ofO2);
    EXPECT_LT(expectRecoded(ofO2, false).size(), ansEncoded(ofO2).size());
  }
}

TEST(Recoding, PutsFoundClustersBackInRowsOfAnyOrder) {
  for (const SortOrder order : {SortOrder::time, SortOrder::zPadTime}) {
    const HostCompressedFrame ofO2 =
        asIfFromO2(simulatedFrame(2, 30'000), lossy({.trackModel = false, .sortOrder = order}));
    EXPECT_LT(expectRecoded(ofO2, true).size(), ansEncoded(ofO2).size());
  }
}

TEST(Recoding, IsNeverLarger) {
  RecodingCalls calls{Workspace()};
  for (const int clusters : {0, 100, 500, 2000, 6000}) {
    const HostCompressedFrame ofO2 = asIfFromO2(simulatedFrame(3, clusters));
    for (const bool findsTracks : {false, true}) {
      const ByteVector bytes = calls.smallest(ofO2, findsTracks);
      EXPECT_TRUE(bytes.at(0) == kRecodedMethod ? bytes.size() < ansEncoded(ofO2).size() : bytes == ansEncoded(ofO2));
      EXPECT_EQ(difference(ansDecoded(ofO2.header, bytes), ofO2), "");
    }
  }
}

TEST(Recoding, KeepsResidualsThatO2sModelPredictsBetter) {
  FrameBuilder frame;
  for (std::uint32_t track = 0; track < 300; ++track) {
    std::vector<Cluster> hits;
    hits.reserve(100);
    for (std::uint32_t row = 0; row < 100; ++row) hits.push_back(clusterAt(track % 36, row, 1000 * track, 2000));
    frame.addTrack(hits, 0.2F);
  }
  const HostCompressedFrame ofO2 = asIfFromO2(frame.build(), lossless());
  std::fill_n(ofO2.padResA.data(), ofO2.padResA.size(), 0);
  std::fill_n(ofO2.timeResA.data(), ofO2.timeResA.size(), 0);
  EXPECT_TRUE(RecodingCalls{Workspace()}.smallest(ofO2, false) == ansEncoded(ofO2));
}

TEST(Survey, FindsWhatDecodingDoes) {
  const HostCompressedFrame ofO2 = asIfFromO2(simulatedFrame(5, 20'000));
  for (const Kernels kernels : {Kernels::host, Kernels::team}) {
    RecodingCalls calls{Workspace(kernels)};
    const detail::Survey survey = calls.survey(ofO2).value();
    decompress(calls.exec, calls.columns, {}, calls.workspace, calls.frame);
    EXPECT_EQ(survey.digest, ofO2.header.digest);
    EXPECT_EQ(survey.witnesses, countWitnesses(calls.exec, calls.columns, calls.frame, calls.workspace));
    EXPECT_GT(survey.witnesses.nWitnesses, 0U);
  }
}

TEST(Survey, KnowsWhatWouldNotComeBack) {
  const auto surveyAfter = [](const std::function<void(HostCompressedFrame&)>& change) {
    HostCompressedFrame ofO2 = asIfFromO2(simulatedFrame(5, 3000));
    change(ofO2);
    return RecodingCalls{Workspace()}.survey(ofO2);
  };
  EXPECT_FALSE(surveyAfter([](auto& ofO2) { ofO2.timeA(0) += 1U << 24; }).value().isReversible);
  EXPECT_FALSE(surveyAfter([](auto& ofO2) { ofO2.timeResA(0) += 1U << 24; }).value().isReversible);
  EXPECT_FALSE(surveyAfter([](auto& ofO2) { ofO2.padResA(0) = 20'000; }).has_value());
}

TEST(Directions, ComeBackWithNumbersOfEverySize) {
  std::mt19937 random(1);
  detail::recoding::Directions given{std::vector<std::uint32_t>(500), {0, 1, 999'999}, {}, {}};
  std::iota(given.order.begin(), given.order.end(), 0);
  std::ranges::shuffle(given.order, random);
  for (std::uint32_t at = 0; at < 64; ++at) {
    given.chunkSteps.push_back(at % 2 == 0 ? 0 : 0 - (1U << at / 2));
    given.shifts.push_back(static_cast<std::uint32_t>(random()) >> at % 32);
  }
  const ByteVector bytes = packDirections(given);
  const FrameHeader header{.nTracks = 500, .nAttachedClusters = 1'000'000};
  const auto found = detail::recoding::unpackDirections(bytes, header, 64);
  EXPECT_TRUE(found.order == given.order && found.newLegs == given.newLegs);
  EXPECT_TRUE(found.chunkSteps == given.chunkSteps && found.shifts == given.shifts);

  const auto expectRefused = [&](std::span<const std::uint8_t> damaged, std::uint64_t foundClusters) {
    expectError(ErrorKind::badData, "directions",
                [&] { detail::recoding::unpackDirections(damaged, header, foundClusters); });
  };
  expectRefused(std::span(bytes).first(bytes.size() - 8), 64);
  expectRefused(bytes, 63);
  given.order[1] = given.order[0];
  expectRefused(packDirections(given), 64);
}

struct FrozenRecoded {
  FrameHeader header;
  ByteVector bytes;

  explicit FrozenRecoded(const std::string& name) {
    FileReader file("tests/core/frozen/" + name);
    Bytes<MirrorSpace> coded;
    file.read(ExecSpace(), "tf0", coded);
    header = file.compressedInfo("tf0").header;
    bytes.assign(coded.view.data(), coded.view.data() + coded.view.size());
  }
};

TEST(Frozen, RecodedFrames) {
  for (const char* name : {"m3-found-tracks.h5", "m3-no-differences.h5"}) {
    const FrozenRecoded frozen(name);
    ASSERT_EQ(frozen.bytes.at(0), kRecodedMethod);
    // The first throws unless the columns have their checksum, and the second unless they give the digest.
    for (const Kernels kernels : {Kernels::host, Kernels::team})
      EXPECT_GT(decompressed(ansDecoded(frozen.header, frozen.bytes, kernels), {}, kernels).time.size(), 1000U);
  }
}

TEST(Recoding, DamagedDirectionsNeverGiveOtherColumns) {
  const FrozenRecoded frozen("m3-found-tracks.h5");
  const HostCompressedFrame expected = ansDecoded(frozen.header, frozen.bytes);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 40; ++round) {
    ByteVector damaged = frozen.bytes;
    damaged[damaged.size() - 9 - random() % 100] ^= static_cast<std::uint8_t>(1 << random() % 8);
    try {
      EXPECT_EQ(difference(ansDecoded(frozen.header, resealed(damaged)), expected), "");
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
}

}  // namespace
}  // namespace tpczip::test
