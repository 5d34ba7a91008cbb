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

double perInputCluster(std::uint64_t count, const TunedFrame& frame) {
  return ratioOf(static_cast<double>(count), static_cast<double>(frame.clusters));
}

double ratioOfPoint(const TunePoint& point, const TunedFrame& frame) {
  return ratioOf(12, perInputCluster(point.bytes, frame));
}

nlohmann::ordered_json pointJson(const TunePoint& point, const TunedFrame& frame) {
  const CompressionSettings& settings = point.settings;
  nlohmann::ordered_json json{{"rejection", config::nameOf(settings.rejection)},
                              {"reject_qpt_b5", config::shortestDouble(settings.rejectQPtB5)},
                              {"sort_order", config::nameOf(settings.sortOrder)},
                              {"charge_bits", settings.chargeBits},
                              {"width_bits", settings.widthBits},
                              {"find_tracks", settings.findTracks},
                              {"bytes", point.bytes},
                              {"bits_per_input_cluster", 8 * perInputCluster(point.bytes, frame)},
                              {"ratio", ratioOfPoint(point, frame)},
                              {"rejected", point.rejected},
                              {"rejected_share", perInputCluster(point.rejected, frame)}};
  for (std::size_t field = 0; field < kTruncatedFields.size(); ++field) {
    json["errors"][kTruncatedFields[field]] = {{"bias", point.errors[field].bias}, {"rms", point.errors[field].rms}};
  }
  const auto& [tracks, bias, spread] = point.dedx;
  json["dedx"] = nullptr;
  if (tracks != 0) json["dedx"] = {{"tracks", tracks}, {"bias", bias}, {"spread", spread}};
  return json;
}

std::vector<std::string> pointRow(const TunePoint& point, const TunedFrame& frame) {
  const CompressionSettings& settings = point.settings;
  std::vector<std::string> row{config::nameOf(settings.rejection),
                               shortestText(settings.rejectQPtB5),
                               config::nameOf(settings.sortOrder),
                               std::to_string(settings.chargeBits),
                               std::to_string(settings.widthBits),
                               settings.findTracks ? "on" : "off",
                               withCommas(point.bytes),
                               withDecimals(ratioOfPoint(point, frame), 2),
                               percentText(perInputCluster(point.rejected, frame))};
  for (const double change : {point.dedx.bias, point.dedx.spread}) {
    row.push_back(point.dedx.tracks == 0 ? "-" : withDecimals(100 * change, 3) + "%");
  }
  for (const TruncationError& error : point.errors) row.push_back(percentText(error.rms));
  return row;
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

std::string tuningJson(const std::string& path, const std::vector<TunedFrame>& frames) {
  nlohmann::ordered_json json{{"file", path}, {"frames", nlohmann::ordered_json::array()}};
  for (const TunedFrame& frame : frames) {
    nlohmann::ordered_json entry{{"name", frame.name}, {"clusters", frame.clusters}};
    for (const TunePoint& point : frame.points) entry["points"].push_back(pointJson(point, frame));
    json["frames"].push_back(std::move(entry));
  }
  return jsonText(json, 2) + "\n";
}

std::string tuningTables(const std::string& path, const std::vector<TunedFrame>& frames) {
  if (frames.empty()) return printable(path) + ": has no frames\n";
  std::string text;
  for (const TunedFrame& frame : frames) {
    std::vector<std::vector<std::string>> rows{
        {"rejection", "qPt cut", "sort", "charge bits", "width bits", "finder", "bytes", "ratio", "rejected"}};
    rows[0].insert(rows[0].end(), {"dE/dx bias", "dE/dx spread"});
    rows[0].insert(rows[0].end(), kTruncatedFields.begin(), kTruncatedFields.end());
    for (const TunePoint& point : frame.points) rows.push_back(pointRow(point, frame));
    text +=
        printable(path + ": frame " + frame.name) + ", " + counted(frame.clusters, "cluster") + "\n" + tableText(rows);
  }
  return text +
         "Sizes are those of the encoding ans; 0 bits keeps all. The last four columns are relative rms errors.\n"
         "dE/dx is a track's truncated mean of qTot; bias and spread are those of its relative change.\n";
}

}  // namespace tpczip::jobs
