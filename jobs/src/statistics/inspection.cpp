#include "statistics/inspection.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/choices.hpp"
#include "config/job_json.hpp"
#include "report/text.hpp"

namespace tpczip::jobs {
namespace {

using Findings = nlohmann::ordered_json;

void addColumns(const std::vector<ColumnStatistics>& columns, std::vector<ColumnStatistics>& sums) {
  for (const ColumnStatistics& column : columns) {
    auto sum = std::ranges::find(sums, column.name, &ColumnStatistics::name);
    if (sum == sums.end()) sum = sums.insert(sum, {.name = column.name});
    sum->count += column.count;
    sum->entropyBits += column.entropyBits;
    sum->storedBytes += column.storedBytes;
  }
}

/// Entropies add up frame by frame, as they do for a coder with tables for each frame.
FrameStatistics totalOf(const std::vector<FrameStatistics>& frames) {
  FrameStatistics total;
  for (const FrameStatistics& frame : frames) {
    total.header.nTracks += frame.header.nTracks;
    total.header.nInputClusters += frame.header.nInputClusters;
    total.header.nAttachedClusters += frame.header.nAttachedClusters;
    total.header.nUnattachedClusters += frame.header.nUnattachedClusters;
    total.header.nRejectedClusters += frame.header.nRejectedClusters;
    total.layout.overheadBytes += frame.layout.overheadBytes;
    addColumns(frame.columns, total.columns);
    addColumns(frame.pairs, total.pairs);
  }
  return total;
}

Findings headerOf(const FrameStatistics& frame, bool isCompressed) {
  const FrameHeader& header = frame.header;
  Findings json{{"solenoidBz", config::shortestDouble(header.solenoidBz)}, {"maxTimeBin", header.maxTimeBin}};
  if (!isCompressed) return json;
  const auto ifKnown = [&](const Findings& value) { return header.settingsKnown ? value : Findings(); };
  json.update({{"encoding", frame.layout.encoding},
               {"digest", hexText(header.digest)},
               {"verified", frame.verified},
               {"nCompressionModes", header.nCompressionModes},
               {"trackModel", header.trackModel},
               {"sortOrder", ifKnown(config::nameOf(header.sortOrder))},
               {"rejection", ifKnown(config::nameOf(header.rejection))},
               {"rejectQPtB5", ifKnown(config::shortestDouble(header.rejectQPtB5))},
               {"bitsCharge", ifKnown(header.bitsCharge)},
               {"bitsWidth", ifKnown(header.bitsWidth)}});
  if (header.nFoundTracks != 0) json["nFoundTracks"] = header.nFoundTracks;
  if (header.hasO2Model()) {
    json.update({{"o2Variant", config::nameOf(variantOf(header.trackModel))},
                 {"nLostClusters", header.nLostClusters},
                 {"nClampedClusters", header.nClampedClusters}});
  }
  if (frame.witnesses)
    forEachWitnessCount([&](const char* name, std::uint64_t count) { json[name] = count; }, *frame.witnesses);
  for (const auto& [name, value] : frame.layout.labels) json[name] = value;
  return json;
}

Findings entropyOf(const ColumnStatistics& column, double clusters) {
  return {{"count", column.count},
          {"entropy", ratioOf(column.entropyBits, column.count)},
          {"entropy_bits_per_cluster", ratioOf(column.entropyBits, clusters)}};
}

void addShares(const FrameHeader& header, Findings& json) {
  for (const auto& [fate, count] :
       {std::pair{"attached", header.nAttachedClusters}, std::pair{"unattached", header.nUnattachedClusters},
        std::pair{"rejected", header.nRejectedClusters}}) {
    json["clusters"][fate] = count;
    json["shares"][fate] = ratioOf(count, header.nInputClusters);
  }
}

Findings figuresOf(const FrameStatistics& frame, bool isCompressed) {
  const FrameHeader& header = frame.header;
  const auto clusters = static_cast<double>(header.nInputClusters - header.nRejectedClusters);
  const auto bitsOf = [&](std::uint64_t bytes) { return ratioOf(8 * bytes, clusters); };
  Findings json{{"tracks", header.nTracks}, {"clusters", {{"input", header.nInputClusters}}}};
  if (isCompressed) addShares(header, json);

  Findings columns = Findings::object();
  std::uint64_t bytes = frame.layout.overheadBytes;
  double entropy = 0;
  for (const ColumnStatistics& column : frame.columns) {
    Findings& entry = columns[column.name] =
        isCompressed ? entropyOf(column, clusters) : Findings{{"count", column.count}};
    entry.update({{"stored_bytes", column.storedBytes}, {"stored_bits_per_cluster", bitsOf(column.storedBytes)}});
    bytes += column.storedBytes;
    entropy += column.entropyBits;
  }
  json.update({{"stored_bytes", bytes},
               {"stored_bits_per_cluster", bitsOf(bytes)},
               {"ratio", ratioOf(kBytesOfRawCluster * header.nInputClusters, bytes)},
               {"columns", columns}});
  if (!isCompressed) return json;
  json.update({{"overhead_bytes", frame.layout.overheadBytes},
               {"entropy_bits_per_cluster", ratioOf(entropy, clusters)},
               {"pairs", Findings::object()}});
  for (const ColumnStatistics& pair : frame.pairs) json["pairs"][pair.name] = entropyOf(pair, clusters);
  return json;
}

std::string cellOf(const Findings& figures, const char* key) {
  if (!figures.contains(key)) return "";
  const Findings& value = figures[key];
  return value.is_number_float() ? withDecimals(value, 3) : withCommas(value);
}

std::string columnTable(const Findings& figures, bool isCompressed) {
  std::vector<std::vector<std::string>> rows{{"column", "count", "stored bytes", "stored bits/cluster"}};
  if (isCompressed) rows[0].insert(rows[0].end(), {"entropy bits/cluster", "entropy bits/entry"});
  const auto addRow = [&](const std::string& name, const Findings& entry) {
    rows.push_back({name, cellOf(entry, "count"), cellOf(entry, "stored_bytes"),
                    cellOf(entry, "stored_bits_per_cluster"), cellOf(entry, "entropy_bits_per_cluster"),
                    cellOf(entry, "entropy")});
  };
  for (const auto& [name, column] : figures["columns"].items()) addRow(name, column);
  if (figures.value("overhead_bytes", 0ULL) != 0) addRow("overhead", {{"stored_bytes", figures["overhead_bytes"]}});
  addRow("all", figures);
  if (isCompressed) {
    for (const auto& [name, pair] : figures["pairs"].items()) addRow(name, pair);
  }
  return tableText(rows);
}

std::string figuresText(const Findings& figures, bool isCompressed) {
  std::string text =
      "  " + counted(figures["clusters"]["input"], "cluster") + ", " + counted(figures["tracks"], "track");
  if (isCompressed) {
    for (const auto& [fate, share] : figures["shares"].items()) {
      text += ", " + withCommas(figures["clusters"][fate]) + " " + fate + " (" + percentText(share) + ")";
    }
  }
  return text + "\n  ratio " + withDecimals(figures["ratio"], 2) + " against 12 bytes an input cluster\n" +
         columnTable(figures, isCompressed);
}

Findings blocksOf(const FrameStatistics& frame) {
  Findings blocks = Findings::array();
  for (const BlockInfo& block : frame.layout.blocks) {
    const std::uint64_t bits = 8 * (block.dictionaryBytes + block.dataBytes + block.literalBytes);
    blocks.push_back({{"name", block.name},
                      {"mode", block.mode},
                      {"count", block.count},
                      {"dictionary_bytes", block.dictionaryBytes},
                      {"data_bytes", block.dataBytes},
                      {"literal_bytes", block.literalBytes},
                      {"stored_bits", bits},
                      {"stored_bits_per_value", ratioOf(bits, block.count)}});
  }
  return blocks;
}

std::string blockTable(const Findings& frame) {
  if (!frame.contains("blocks")) return "";
  std::vector<std::vector<std::string>> rows{
      {"block", "mode", "values", "dictionary bytes", "data bytes", "literal bytes", "stored bits", "bits/value"}};
  for (const Findings& block : frame["blocks"]) {
    auto& row = rows.emplace_back(std::vector<std::string>{
        std::to_string(rows.size() - 1) + " " + block["name"].get<std::string>(), block["mode"]});
    for (const char* key :
         {"count", "dictionary_bytes", "data_bytes", "literal_bytes", "stored_bits", "stored_bits_per_value"})
      row.push_back(cellOf(block, key));
  }
  return tableText(rows).insert(0, 1, '\n');
}

std::string restorationText(const RestorationInfo& ctf) {
  return (ctf.originalBytes ? "restores a CTF file of " + counted(*ctf.originalBytes, "byte")
                            : "has only some frames of its CTF file, so that cannot be restored") +
         "; recipes take " + counted(ctf.recipeBytes, "byte") + ", the dictionary " + withCommas(ctf.dictionaryBytes) +
         ", all but the TPC " + withCommas(ctf.restBytes) + "\n";
}

/// For JSON, and for a table.
std::pair<const char*, const char*> namesOf(FileFormat format) {
  if (format == FileFormat::clusters) return {"tpczip.clusters", "cluster file"};
  if (format == FileFormat::compressed) return {"tpczip.compressed", "compressed file"};
  if (format == FileFormat::root) return {"o2.ctf", "CTF file"};
  if (format == FileFormat::o2Dump) return {"o2.dump", "frame dump"};
  return {"o2.buffer", "flat buffer"};
}

std::string headerText(const Findings& header) {
  constexpr std::size_t kKeysOnLine = 5;
  std::string text;
  std::size_t keys = 0;
  for (const auto& [key, value] : header.items()) {
    const std::string shown = value.is_string() ? value.get<std::string>() : value.dump();
    text.append(keys++ % kKeysOnLine == 0 ? "\n  " : ", ")
        .append(key)
        .append(" ")
        .append(value.is_null() ? "unknown" : shown);
  }
  return text + "\n";
}

Findings findingsOf(const Inspection& inspection) {
  const bool isCompressed = inspection.file.kind == FileKind::compressed;
  Findings json{{"file", inspection.path},   {"format", namesOf(inspection.file.format).first},
                {"bytes", inspection.bytes}, {"writer_version", inspection.file.writerVersion},
                {"source", nullptr},         {"frames", Findings::array()}};
  if (const auto& source = inspection.file.record) {
    json["source"] = {{"size", source->size},
                      {"time", source->time},
                      {"hash", hexText(source->hash)},
                      {"settings", source->settings}};
  }
  for (const FrameStatistics& frame : inspection.frames) {
    Findings entry{{"name", frame.name}, {"header", headerOf(frame, isCompressed)}};
    entry.update(figuresOf(frame, isCompressed));
    if (!frame.layout.blocks.empty()) entry["blocks"] = blocksOf(frame);
    json["frames"].push_back(std::move(entry));
  }
  if (const auto& ctf = inspection.restoration) {
    json["ctf"] = {{"restorable", ctf->originalBytes.has_value()},
                   {"original_bytes", ctf->originalBytes ? Findings(*ctf->originalBytes) : Findings()},
                   {"recipe_bytes", ctf->recipeBytes},
                   {"dictionary_bytes", ctf->dictionaryBytes},
                   {"rest_bytes", ctf->restBytes}};
  }
  if (inspection.windowsOfSkim) json["skim"] = {{"windows", *inspection.windowsOfSkim}};
  json["total"] = figuresOf(totalOf(inspection.frames), isCompressed);
  return json;
}

}  // namespace

FileFindings describeInspection(const Inspection& inspection) {
  const Findings json = findingsOf(inspection);
  const bool isCompressed = inspection.file.kind == FileKind::compressed;
  std::string text = printable(inspection.path) + ": " + namesOf(inspection.file.format).second + ", " +
                     counted(inspection.frames.size(), "frame") + ", " + counted(inspection.bytes, "byte");
  if (!inspection.file.writerVersion.empty()) text += ", written by " + printable(inspection.file.writerVersion);
  text += "\n";
  if (inspection.restoration) text += restorationText(*inspection.restoration);
  if (inspection.windowsOfSkim) text += "is a skim to " + counted(*inspection.windowsOfSkim, "window") + "\n";
  for (const Findings& frame : json["frames"]) {
    text += "\nframe " + printable(frame["name"].get<std::string>()) + headerText(frame["header"]) +
            figuresText(frame, isCompressed) + blockTable(frame);
  }
  if (inspection.frames.size() > 1) text += "\ntotal\n" + figuresText(json["total"], isCompressed);
  return {jsonText(json, 2) + "\n", text};
}

}  // namespace tpczip::jobs
