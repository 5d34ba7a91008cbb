#include "serve/frame_requests.hpp"

#include <type_traits>

#include "tpczip/frame_data.hpp"
#include "tpczip/frame_sink.hpp"
#include "tpczip/jobs/pipeline.hpp"
#include "tpczip/jobs/plan.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::app {
namespace {

/// Calls visit(name, view) for each column, with the package's name for it.
template <class Visitor>
void forEachNamedColumn(const Visitor& visit, HostFrame& frame) {
  visit("nClusters", frame.nClusters);
  visit("time", frame.time);
  visit("pad", frame.pad);
  visit("sigmaTime", frame.sigmaTime);
  visit("sigmaPad", frame.sigmaPad);
  visit("qMax", frame.qMax);
  visit("qTot", frame.qTot);
  visit("flags", frame.flags);
  visit("attachment", frame.attachment);
  visit("tracks/qPt", frame.qPt);
  visit("tracks/ok", frame.ok);
  visit("tracks/looper", frame.looper);
  visit("tracks/nHits", frame.nHits);
  visit("hits/cluster", frame.hitCluster);
  visit("hits/state", frame.hitState);
}

template <class View>
nlohmann::json addValuesTo(Parcel& reply, const View& view) {
  return reply.add(std::string_view(reinterpret_cast<const char*>(view.data()), view.size() * sizeof(*view.data())));
}

template <class View>
void addColumnTo(Parcel& reply, std::string_view name, const View& view) {
  reply.body["columns"][std::string(name)] = addValuesTo(reply, view);
}

/// With the names that a compressed file gives them. A CTF file has some of them only once its frame is decoded.
nlohmann::json figuresOfFrame(const CompressedFrameInfo& info) {
  const FrameHeader& header = info.header;
  nlohmann::json figures{{"nInputClusters", header.nInputClusters},
                         {"nAttachedClusters", header.nAttachedClusters},
                         {"nUnattachedClusters", header.nUnattachedClusters},
                         {"nRejectedClusters", header.nRejectedClusters},
                         {"nTracks", header.nTracks},
                         {"solenoidBz", header.solenoidBz},
                         {"maxTimeBin", header.maxTimeBin},
                         {"nCompressionModes", header.nCompressionModes},
                         {"trackModel", header.trackModel}};
  if (header.nFoundTracks != 0) figures["nFoundTracks"] = header.nFoundTracks;
  if (header.nCappedValues != 0) figures["nCappedValues"] = header.nCappedValues;
  if (info.lacksDigest) return figures;
  figures["digest"] = header.digest;
  if (header.hasO2Model())
    figures.update({{"nLostClusters", header.nLostClusters}, {"nClampedClusters", header.nClampedClusters}});
  if (info.witnesses)
    forEachWitnessCount([&](const char* name, std::uint64_t count) { figures[name] = count; }, *info.witnesses);
  return figures;
}

void giveRoot(FrameSource& source, Parcel& reply) {
  const SourceInfo& info = source.info();
  reply.body = {{"compressed", info.kind == FileKind::compressed},
                {"isFromO2", info.isFromO2},
                {"isCtf", info.format == FileFormat::root},
                {"attributes", reply.add(source.attributesOfRoot())}};
  for (const auto& [key, names] : {std::pair("frames", &info.frames), {"missingFrames", &info.missingFrames}}) {
    nlohmann::json& list = reply.body[key] = nlohmann::json::array();
    for (const std::string& name : *names) list.push_back(nameToJson(name));
  }
}

void giveMetadata(FrameSource& source, const std::string& name, Parcel& reply) {
  if (source.info().kind == FileKind::compressed) {
    reply.body["figures"] = figuresOfFrame(source.compressedInfo(name));
  } else {
    const ClusterFrameInfo info = source.clusterInfo(name);
    reply.body["figures"] = {{"solenoidBz", info.solenoidBz}, {"maxTimeBin", info.maxTimeBin}};
    reply.body["shape"] = {info.shape.clusters, info.shape.tracks};
  }
  const FrameContents contents = source.contentsOf(name);
  reply.body["attributes"] = reply.add(contents.attributes);
  reply.body["hasOwnColumns"] = contents.hasOwnColumns;
  nlohmann::json& storedBytes = reply.body["storedBytes"] = nlohmann::json::object();
  for (const DatasetInfo& dataset : contents.datasets) storedBytes[dataset.name] = dataset.storedBytes;
}

Filters selectionIn(const nlohmann::json& asked) {
  Filters filters;
  if (asked.contains("sectors")) filters.sectors = asked["sectors"].get<std::vector<std::uint32_t>>();
  filters.timeFrom = asked.value("timeFrom", 0U);
  filters.timeCut = asked.value("timeCut", 0U);
  return filters;
}

/// The reply's memory is where a CPU decodes to, and where a GPU's copy goes.
void giveClusters(ClusterReader& reader, const std::string& name, const Filters& selection, Parcel& reply) {
  DeviceFrame decoded;
  HostFrame frame;
  frame.columnMemory = &reply;
  if constexpr (std::is_same_v<DeviceSpace, MirrorSpace>) decoded.columnMemory = &reply;
  if (const auto info = reader.read(name, decoded, {true, selection})) reply.body["figures"] = figuresOfFrame(*info);
  if (selection.any()) reply.body["selectedTracks"] = addValuesTo(reply, reader.selectedTracks());
  const ExecSpace exec;
  toHost(exec, decoded, frame);
  exec.fence("tpczip::serve::clustersOnHost");
  forEachNamedColumn([&](const char* column, const auto& view) { addColumnTo(reply, column, view); }, frame);
}

void giveCodedColumns(ClusterReader& reader, const std::string& name, Parcel& reply) {
  DeviceCompressedFrame decoded;
  HostCompressedFrame columns;
  reply.body["figures"] = figuresOfFrame(reader.read(name, decoded));
  const ExecSpace exec;
  toHost(exec, decoded, columns);
  exec.fence("tpczip::serve::columnsOnHost");
  forEachColumn([&](ColumnInfo column, const auto& view) { addColumnTo(reply, column.name, view); }, columns);
}

}  // namespace

void readRequestedPart(const nlohmann::json& asked, ClusterReader& reader, Parcel& reply) {
  FrameSource& source = reader.source();
  const auto call = asked.at("call").get<std::string>();
  if (call == "root") return giveRoot(source, reply);
  const std::string name = nameFromJson(asked.at("frame"));
  if (call == "metadata") return giveMetadata(source, name, reply);
  if (call == "clusters") return giveClusters(reader, name, selectionIn(asked), reply);
  if (call == "coded") return giveCodedColumns(reader, name, reply);
  if (call == "column") {
    reply.body["arrays"].push_back(reply.add(source.column(name, asked.at("path"))));
  } else {
    reply.body["arrays"] = reply.add(call == "triggers" ? source.triggers(name) : source.ownColumns(name));
  }
}

void writeRequestedFrame(Parcel& request, unsigned threads, Parcel& reply) {
  const nlohmann::json& asked = request.body;
  FrameData frame{nameFromJson(asked.at("frame"))};
  frame.clusters.solenoidBz = asked.at("solenoidBz");
  frame.clusters.maxTimeBin = asked.at("maxTimeBin");
  forEachNamedColumn(
      [&]<class View>(const char* name, View& view) {
        using T = typename View::value_type;
        if (!asked.at("columns").contains(name)) return;
        const std::string_view bytes = request.bytesAt(asked["columns"][name]);
        view = View(reinterpret_cast<T*>(const_cast<char*>(bytes.data())), bytes.size() / sizeof(T));
      },
      frame.clusters);
  for (const nlohmann::json& column : asked.at("arrays")) frame.moreColumns.push_back(request.arrayAt(column));

  SinkOptions options;
  options.io.threads = threads;
  std::filesystem::path path;
  if (asked.contains("path")) {
    path = nameFromJson(asked["path"]);
    options.appends = asked.at("appends");
    options.replace = options.appends || asked.at("overwrites") ? Replace::always : Replace::never;
    options.checkMayReplace = jobs::checkMayReplace;
    if (options.appends) options.io.madeFrom = {path = std::filesystem::canonical(path)};
    jobs::PlannedFile written;
    written.output = path;
    if (asked.contains("followsDeath")) jobs::clearAfterCrash(written);
  } else {
    path = "/proc/self/fd/" + std::to_string(request.descriptors.at(asked.at("memory")).number());
    options.io.deflateLevel = 0;  // It is a file in memory, for one job to read.
  }
  const std::unique_ptr<FrameSink> sink = createSink(path, FileFormat::clusters, options);
  sink->write(frame);
  reply.body["keptExisting"] = sink->commit({}).keptExisting;
}

}  // namespace tpczip::app
