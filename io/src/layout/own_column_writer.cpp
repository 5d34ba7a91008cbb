#include "layout/own_column_writer.hpp"

#include <algorithm>
#include <cstring>

#include "hdf5/tree_copy.hpp"
#include "hdf5/types.hpp"

namespace tpczip::detail {
namespace {

void writeOwnColumn(const OwnMember& column, const ClusterOrder& order, const IoContext& source, hid_t frame,
                    WriterState& output) {
  OwnValues values(column, source);
  const std::size_t bytes = values.bytesOfCluster();
  Extents extents = column.extents;
  // Values of variable length are pointers, which stay those of `values`.
  const auto gathered = makeBuffer<char>(order ? order->size() * bytes : 0);
  if (order) extents[0] = order->size();
  for (std::size_t index = 0; order && bytes != 0 && index < order->size(); ++index)
    std::memcpy(&gathered[index * bytes], values.ofCluster((*order)[index]), bytes);
  const Handle type = portableType(values.source().type);
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  copyFillValue(values.source(), type, properties);
  output.write({{frame, column.path, type, properties, order ? gathered.get() : values.ofCluster(0), extents}},
               output.packing());
}

/// A frame's own values are searched where it is coded. The root's wait for the join, since each part opens it anew.
std::optional<std::string> valuesPerCluster(StoredFrame& frame, std::uint64_t clusters, const WrittenClusters& written,
                                            const WriterState& output) {
  auto found = written.isFromPart ? std::nullopt : output.origin->valuesPerClusterIn(frame, clusters);
  return found || output.isPart ? found : output.origin->valuesPerClusterInRoot(clusters);
}

[[noreturn]] void failValuesPerCluster(const std::string& name) {
  failFile(printable(name) +
           ": has an entry for each cluster, and would no longer line up with them. Move it to the frame's clusters/, "
           "where it follows them, or name it in the job's key not_per_cluster");
}

/// Only a program of the user's writes clusters without saying where they came from.
void noteUnknownOrder(const StoredFrame& from, const std::string& place, IoContext& source) {
  for (const OwnMember& member : from.ownColumns().members)
    source.noteLoss(place,
                    member.path + " would be lost, since the order of the clusters that were written is unknown");
}

[[noreturn]] void failOtherClusters() {
  throw Error(ErrorKind::badArgument,
              "the clusters that were written are not this frame's, so its values for each cluster cannot follow them");
}

std::vector<std::uint32_t> indicesOfKept(const WrittenClusters& written) {
  std::vector<std::uint32_t> indices;
  indices.reserve(written.count);
  for (std::uint32_t index = 0; index < written.kept.size(); ++index) {
    if (written.kept[index] != 0) indices.push_back(index);
  }
  if (written.kept.size() == written.header->nDecodedClusters() && indices.size() == written.count) return indices;
  throw Error(ErrorKind::badArgument,
              "clusters were dropped, but DecodedFrom::kept does not say which, so the frame's own columns cannot "
              "follow them");
}

}  // namespace

void writeOwnColumns(const OwnColumns& columns, const ClusterOrder& order, IoContext& source, const std::string& place,
                     hid_t frame, WriterState& output) {
  if (!columns.empty() && output.kind == FileKind::compressed) createGroup(frame, "clusters").close();
  for (const OwnMember& member : columns.members) {
    within(member.path, [&] {
      if (member.object.isGroup()) {
        createGroup(frame, member.path).close();
      } else {
        writeOwnColumn(member, order, source, frame, output);
      }
      Handle copy = openMember(frame, member.path);
      copyAttributes(member.object, copy, member.path, source, place);
      copy.close();
    });
  }
}

void carryOwnColumns(StoredClusterFrame& from, const WrittenClusters& written, const std::string& place, hid_t frame,
                     WriterState& output) {
  IoContext& source = output.origin->context;
  if (written.header == nullptr) return noteUnknownOrder(from, place, source);
  const std::optional<std::string> unmoved = valuesPerCluster(from, from.clusters(), written, output);
  const bool writesColumns = !from.ownColumns().empty() && !written.isFromPart;
  if (!writesColumns && !unmoved) return;
  const auto [order, digest] = from.orderAfter(*written.header, source);
  if (digest != written.header->digest) failOtherClusters();
  if (order && unmoved) failValuesPerCluster(*unmoved);
  if (writesColumns) writeOwnColumns(from.ownColumns(), order, source, place, frame, output);
}

void carryOwnColumns(StoredCompressedFrame& from, const WrittenClusters& written, const std::string& place, hid_t frame,
                     WriterState& output) {
  IoContext& source = output.origin->context;
  if (written.header == nullptr && !written.isFromPart) return noteUnknownOrder(from, place, source);
  const FrameHeader header = from.info(1).header;
  const bool dropsSome = written.count != header.nDecodedClusters();
  if (dropsSome) {
    if (const auto unmoved = valuesPerCluster(from, from.clusters(), written, output)) failValuesPerCluster(*unmoved);
  }
  if (from.ownColumns().empty() || written.isFromPart) return;
  if (header.digest != written.header->digest) failOtherClusters();
  writeOwnColumns(from.ownColumns(), dropsSome ? ClusterOrder(indicesOfKept(written)) : std::nullopt, source, place,
                  frame, output);
}

}  // namespace tpczip::detail
