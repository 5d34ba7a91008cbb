#include "statistics/tuning.hpp"

#include <nlohmann/json.hpp>

#include "config/choices.hpp"
#include "config/job_json.hpp"
#include "report/text.hpp"
#include "tpczip/error.hpp"

namespace tpczip::jobs {
namespace {

constexpr std::size_t kMostTunePoints = 10'000;

/// Replaces each of `grid` by one for each of `values`.
template <class Value>
void spread(std::vector<CompressionSettings>& grid, Value CompressionSettings::* setting,
            const std::optional<std::vector<Value>>& values) {
  if (!values) return;
  if (grid.size() * values->size() > kMostTunePoints) {
    throw Error(ErrorKind::badArgument, "tune: the grid has over " + counted(kMostTunePoints, "point"));
  }
  std::vector<CompressionSettings> wider;
  for (CompressionSettings settings : grid) {
    for (const Value value : *values) {
      settings.*setting = value;
      wider.push_back(settings);
    }
  }
  grid = std::move(wider);
}

nlohmann::ordered_json pointJson(const TunePoint& point, const TunedFrame& frame) {
  const CompressionSettings& settings = point.settings;
  const double bytesOfCluster = ratioOf(point.bytes, frame.clusters);
  nlohmann::ordered_json json{{"rejection", config::nameOf(settings.rejection)},
                              {"reject_qpt_b5", config::shortestDouble(settings.rejectQPtB5)},
                              {"sort_order", config::nameOf(settings.sortOrder)},
                              {"charge_bits", settings.chargeBits},
                              {"width_bits", settings.widthBits},
                              {"find_tracks", settings.findTracks},
                              {"bytes", point.bytes},
                              {"bits_per_input_cluster", 8 * bytesOfCluster},
                              {"ratio", ratioOf(kBytesOfRawCluster, bytesOfCluster)},
                              {"rejected", point.rejected},
                              {"rejected_share", ratioOf(point.rejected, frame.clusters)}};
  for (std::size_t field = 0; field < kTruncatedFields.size(); ++field) {
    json["errors"][kTruncatedFields[field]] = {{"bias", point.errors[field].bias}, {"rms", point.errors[field].rms}};
  }
  const auto& [tracks, bias, spread] = point.dedx;
  json["dedx"] = nullptr;
  if (tracks != 0) json["dedx"] = {{"tracks", tracks}, {"bias", bias}, {"spread", spread}};
  return json;
}

std::string pointTable(const nlohmann::ordered_json& points) {
  std::vector<std::vector<std::string>> rows{{"rejection", "qPt cut", "sort", "charge bits", "width bits", "finder",
                                              "bytes", "ratio", "rejected", "dE/dx bias", "dE/dx spread"}};
  rows[0].insert(rows[0].end(), kTruncatedFields.begin(), kTruncatedFields.end());
  for (const nlohmann::ordered_json& point : points) {
    const auto dedx = [&](const char* key) {
      return point["dedx"].is_null() ? "-" : withDecimals(100 * point["dedx"][key].get<double>(), 3) + "%";
    };
    rows.push_back({point["rejection"].get<std::string>(), point["reject_qpt_b5"].dump(),
                    point["sort_order"].get<std::string>(), point["charge_bits"].dump(), point["width_bits"].dump(),
                    point["find_tracks"].get<bool>() ? "on" : "off", withCommas(point["bytes"]),
                    withDecimals(point["ratio"], 2), percentText(point["rejected_share"]), dedx("bias"),
                    dedx("spread")});
    for (const char* field : kTruncatedFields) rows.back().push_back(percentText(point["errors"][field]["rms"]));
  }
  return tableText(rows);
}

}  // namespace

std::vector<CompressionSettings> gridOf(const config::Job& job) {
  CompressionSettings base = job.compression;
  if (!base.truncate) base.chargeBits = base.widthBits = 0;
  base.truncate = true;
  std::vector<CompressionSettings> grid{base};
  spread(grid, &CompressionSettings::rejection, job.tune.rejection);
  spread(grid, &CompressionSettings::rejectQPtB5, job.tune.rejectQPtB5);
  spread(grid, &CompressionSettings::sortOrder, job.tune.sortOrder);
  spread(grid, &CompressionSettings::chargeBits, job.tune.chargeBits);
  spread(grid, &CompressionSettings::widthBits, job.tune.widthBits);
  spread(grid, &CompressionSettings::findTracks, job.tune.findTracks);
  return grid;
}

FileFindings describeTuning(const std::string& path, const std::vector<TunedFrame>& frames) {
  constexpr const char* kLegend =
      "Sizes are those of the encoding ans; 0 bits keeps all. The last four columns are relative rms errors.\n"
      "dE/dx is a track's truncated mean of qTot; bias and spread are those of its relative change.\n";
  nlohmann::ordered_json json{{"file", path}, {"frames", nlohmann::ordered_json::array()}};
  std::string text;
  for (const TunedFrame& frame : frames) {
    nlohmann::ordered_json entry{{"name", frame.name}, {"clusters", frame.clusters}};
    for (const TunePoint& point : frame.points) entry["points"].push_back(pointJson(point, frame));
    text += printable(path + ": frame " + frame.name) + ", " + counted(frame.clusters, "cluster") + "\n" +
            pointTable(entry["points"]);
    json["frames"].push_back(std::move(entry));
  }
  return {jsonText(json, 2) + "\n", frames.empty() ? printable(path) + ": has no frames\n" : text + kLegend};
}

}  // namespace tpczip::jobs
