#include "layout/frame_header.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/setting_names.hpp"

namespace tpczip::detail {
namespace {

constexpr std::string_view kUnknownSetting = "unknown";
constexpr std::array kLossAttributes{"nInputClusters",   "nRejectedClusters", "rejection",         "rejectQPtB5",
                                     "bitsCharge",       "bitsWidth",         "nCappedValues",     "nLostClusters",
                                     "nClampedClusters", "truncated",         "nFilteredClusters", "filters",
                                     "nWitnesses",       "nOffCentre",        "nControlWitnesses", "nControlOffCentre"};
constexpr std::int32_t kUnknownBits = -1;
constexpr std::uint32_t kMostSignificantBits = 16;

template <class Enum, std::size_t Size>
Enum readChoice(Attributes& attributes, const std::string& name, const std::array<std::string_view, Size>& choices) {
  const std::string text = attributes.text(name);
  const auto match = std::ranges::find(choices, text);
  if (match != choices.end()) return static_cast<Enum>(match - choices.begin());
  throw Error(ErrorKind::tooNew, name + ": \"" + printable(text.substr(0, 40)) +
                                     "\" is unknown: the file is too new for this release, or damaged");
}

template <class Enum, std::size_t Size>
void writeChoice(hid_t frame, const std::string& name, const std::array<std::string_view, Size>& choices, Enum choice,
                 bool isKnown = true) {
  writeText(frame, name, std::string(isKnown ? choices.at(static_cast<std::size_t>(choice)) : kUnknownSetting));
}

void readSettings(Attributes& attributes, FrameHeader& header) {
  header.settingsKnown = attributes.text("rejection") != kUnknownSetting;
  if (!header.settingsKnown) {
    // They say no more, but are the format's and not the user's.
    for (const char* name : {"sortOrder", "rejectQPtB5", "bitsCharge", "bitsWidth"}) attributes.has(name);
    return;
  }
  header.sortOrder = readChoice<SortOrder>(attributes, "sortOrder", kSortOrderNames);
  header.rejection = readChoice<Rejection>(attributes, "rejection", kRejectionNames);
  header.rejectQPtB5 = attributes.real("rejectQPtB5");
  header.bitsCharge = attributes.whole<std::uint32_t>("bitsCharge", 0, kMostSignificantBits);
  header.bitsWidth = attributes.whole<std::uint32_t>("bitsWidth", 0, kMostSignificantBits);
}

/// What a compressed frame and its decompressed twin both record.
void writeLossSettings(hid_t frame, const FrameHeader& header) {
  const bool known = header.settingsKnown;
  writeNumber(frame, "nInputClusters", header.nInputClusters);
  writeNumber(frame, "nRejectedClusters", header.nRejectedClusters);
  writeChoice(frame, "rejection", kRejectionNames, header.rejection, known);
  writeNumber(frame, "rejectQPtB5", known ? header.rejectQPtB5 : std::numeric_limits<float>::quiet_NaN());
  writeNumber(frame, "bitsCharge", known ? static_cast<std::int32_t>(header.bitsCharge) : kUnknownBits);
  writeNumber(frame, "bitsWidth", known ? static_cast<std::int32_t>(header.bitsWidth) : kUnknownBits);
  if (header.nCappedValues != 0) writeNumber(frame, "nCappedValues", header.nCappedValues);
  if (!header.hasO2Model()) return;
  writeNumber(frame, "nLostClusters", header.nLostClusters);
  writeNumber(frame, "nClampedClusters", header.nClampedClusters);
}

void writeWitnesses(hid_t frame, const std::optional<Witnesses>& witnesses) {
  if (witnesses)
    forEachWitnessCount([&](const char* name, std::uint64_t count) { writeNumber(frame, name, count); }, *witnesses);
}

void checkDerivedCount(Attributes& attributes, const std::string& name, std::uint64_t expected) {
  const auto count = attributes.whole<std::uint64_t>(name);
  if (count != expected) failFile(name + ": is " + std::to_string(count) + ", expected " + std::to_string(expected));
}

std::uint64_t headerChecksum(const FrameHeader& header, bool verified) {
  const FrameHeader settings = header.settingsKnown ? header : FrameHeader{};
  const std::array<std::uint64_t, 19> words = {header.nTracks,
                                               header.nAttachedClusters,
                                               header.nUnattachedClusters,
                                               header.nInputClusters,
                                               header.nRejectedClusters,
                                               header.digest,
                                               std::bit_cast<std::uint32_t>(header.solenoidBz),
                                               static_cast<std::uint32_t>(header.maxTimeBin),
                                               header.nCompressionModes,
                                               header.trackModel,
                                               static_cast<std::uint64_t>(settings.sortOrder),
                                               static_cast<std::uint64_t>(settings.rejection),
                                               std::bit_cast<std::uint32_t>(settings.rejectQPtB5),
                                               settings.bitsCharge,
                                               settings.bitsWidth,
                                               header.settingsKnown ? 1U : 0U,
                                               verified ? 1U : 0U,
                                               header.nLostClusters,
                                               header.nClampedClusters};
  return hashBytes(words.data(), sizeof words[0] * (header.hasO2Model() ? 19 : 17));
}

/// A JSON object with the job file's keys for the filters that are on.
std::string filtersText(const Filters& filters) {
  std::string text;
  const auto add = [&](const std::string& key, const std::string& value) {
    text += (text.empty() ? "\"" : ", \"") + key + "\": " + value;
  };
  const auto addCut = [&](const std::string& key, const std::optional<std::uint32_t>& cut) {
    if (cut) add(key, std::to_string(*cut));
  };
  if (filters.noiseBursts) add("noise_bursts", "true");
  if (filters.sectors) {
    std::string list;
    for (const std::uint32_t sector : *filters.sectors) list += (list.empty() ? "" : ", ") + std::to_string(sector);
    add("sectors", "[" + list + "]");
  }
  if (filters.timeFrom != 0) addCut("time_from", filters.timeFrom);
  if (filters.timeCut != 0) addCut("time_cut", filters.timeCut);
  addCut("qtot_cut", filters.qTotCut);
  addCut("qmax_cut", filters.qMaxCut);
  addCut("single_pad_qmax_cut", filters.singlePadQMaxCut);
  addCut("single_time_qmax_cut", filters.singleTimeQMaxCut);
  return "{" + text + "}";
}

}  // namespace

CompressedFrameInfo readHeader(Attributes& attributes) {
  CompressedFrameInfo info;
  FrameHeader& header = info.header;
  info.encoding = readChoice<Encoding>(attributes, "encoding", kEncodingNames);
  header.trackModel = attributes.whole<std::uint32_t>("trackModel");
  header.nTracks = attributes.whole<std::uint64_t>("nTracks");
  header.nAttachedClusters = attributes.whole<std::uint64_t>("nAttachedClusters");
  header.nUnattachedClusters = attributes.whole<std::uint64_t>("nUnattachedClusters");
  header.nInputClusters = attributes.whole<std::uint64_t>("nInputClusters");
  header.nRejectedClusters = attributes.whole<std::uint64_t>("nRejectedClusters");
  header.digest = attributes.whole<std::uint64_t>("digest");
  header.solenoidBz = attributes.real("solenoidBz");
  header.maxTimeBin = attributes.whole<std::int32_t>("maxTimeBin");
  header.nCompressionModes = attributes.whole<std::uint32_t>("nCompressionModes");
  if (header.hasO2Model()) {
    header.nLostClusters = attributes.whole<std::uint64_t>("nLostClusters");
    header.nClampedClusters = attributes.whole<std::uint64_t>("nClampedClusters");
  }
  if (attributes.has("nCappedValues")) header.nCappedValues = attributes.whole<std::uint64_t>("nCappedValues");
  if (attributes.has("nFoundTracks")) header.nFoundTracks = attributes.whole<std::uint64_t>("nFoundTracks");
  checkHeader(header);
  checkDerivedCount(attributes, "nAttachedClustersReduced", header.count(Length::residual));
  checkDerivedCount(attributes, "nSliceRows", header.count(Length::row));
  readSettings(attributes, header);
  if (attributes.has("nWitnesses")) {
    forEachWitnessCount(
        [&](const char* name, std::uint64_t& count) { count = attributes.whole<std::uint64_t>(name, 0, kMaxClusters); },
        info.witnesses.emplace());
  }
  info.verified = attributes.whole<std::uint8_t>("verified", 0, 1) != 0;
  return info;
}

void checkHeaderChecksum(Attributes& attributes, const CompressedFrameInfo& info) {
  if (!attributes.has("headerChecksum")) return;
  if (attributes.whole<std::uint64_t>("headerChecksum") == headerChecksum(info.header, info.verified)) return;
  failFile(
      "headerChecksum: does not match: the digest, a count, solenoidBz, maxTimeBin or a setting was changed or "
      "damaged");
}

void writeHeader(hid_t frame, const FrameHeader& header, Encoding encoding, bool verified,
                 const std::optional<Witnesses>& witnesses) {
  writeNumber(frame, "nTracks", header.nTracks);
  if (header.nFoundTracks != 0) writeNumber(frame, "nFoundTracks", header.nFoundTracks);
  writeNumber(frame, "nAttachedClusters", header.nAttachedClusters);
  writeNumber(frame, "nAttachedClustersReduced", header.count(Length::residual));
  writeNumber(frame, "nUnattachedClusters", header.nUnattachedClusters);
  writeNumber(frame, "nSliceRows", header.count(Length::row));
  writeNumber(frame, "digest", header.digest);
  writeNumber(frame, "solenoidBz", header.solenoidBz);
  writeNumber(frame, "maxTimeBin", header.maxTimeBin);
  writeNumber(frame, "nCompressionModes", header.nCompressionModes);
  writeNumber(frame, "trackModel", header.trackModel);
  writeChoice(frame, "encoding", kEncodingNames, encoding);
  writeChoice(frame, "sortOrder", kSortOrderNames, header.sortOrder, header.settingsKnown);
  writeLossSettings(frame, header);
  writeWitnesses(frame, witnesses);
  writeNumber(frame, "verified", static_cast<std::uint8_t>(verified));
  writeNumber(frame, "headerChecksum", headerChecksum(header, verified));
}

void writeLosses(hid_t frame, const DecodedFrom& from, std::uint64_t clusters) {
  const std::uint64_t stored = from.header.nDecodedClusters();
  writeLossSettings(frame, from.header);
  writeNumber(frame, "truncated", static_cast<std::uint8_t>((from.header.nCompressionModes & kModeTruncate) != 0));
  writeNumber(frame, "nFilteredClusters", stored - std::min(stored, clusters));
  writeText(frame, "filters", filtersText(from.filters));
  writeWitnesses(frame, from.witnesses);
}

bool isRecordOfLoss(std::string_view name) {
  constexpr std::string_view kEarlier = "previous.";
  while (name.starts_with(kEarlier)) name.remove_prefix(kEarlier.size());
  return std::ranges::count(kLossAttributes, name) != 0;
}

void copyLosses(hid_t from, hid_t to) {
  for (const char* name : kLossAttributes) {
    if (checked(H5Aexists(from, name)) != 0) copyAttribute(from, name, to, name);
  }
}

}  // namespace tpczip::detail
