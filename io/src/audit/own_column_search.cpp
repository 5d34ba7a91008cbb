#include "audit/own_column_search.hpp"

#include <algorithm>

#include "audit/copy_check.hpp"
#include "hdf5/value_bytes.hpp"

namespace tpczip::detail {
namespace {

const OwnMember* ownMemberAt(const StoredFrame& frame, const std::string& path) {
  const std::vector<OwnMember>& members = frame.ownColumns().members;
  const auto member = std::ranges::find(members, path, &OwnMember::path);
  return member == members.end() ? nullptr : &*member;
}

void checkCopyOfColumn(const OwnMember& column, const ClusterOrder& order, const OwnMember& copy,
                       const IoContext& context) {
  checkTypeCanMove(Handle(H5Dget_type(column.object)));
  Extents extents = column.extents;
  if (order) extents[0] = order->size();
  if (extents != copy.extents) failFile("has another shape in the output");
  OwnValues before(column, context);
  OwnValues after(copy, context);
  const hid_t type = before.source().type;
  checkCopyOfType(type, after.source().type);
  checkCopyOfFillValue(before.source(), after.source());
  const ValueBytes bytes(type);
  const std::size_t entries = before.bytesOfCluster() / H5Tget_size(type);
  for (std::size_t index = 0; entries != 0 && index < extents[0]; ++index) {
    const std::size_t origin = order ? (*order)[index] : index;
    if (!bytes.areEqual(before.ofCluster(origin), after.ofCluster(index), entries))
      failFile("entry " + std::to_string(origin) + " has another value in the output");
  }
}

}  // namespace

void findOwnColumns(StoredClusterFrame& frame, const std::string& name, ReaderState& input, ReaderState& output,
                    CopySearch& search) {
  std::optional<std::string> unmoved = input.valuesPerClusterIn(frame, frame.clusters());
  if (!unmoved) unmoved = input.valuesPerClusterInRoot(frame.clusters());
  if (frame.ownColumns().empty() && !unmoved) return;
  const StoredCompressedFrame copy(output.root.openFrame(name));
  const FrameHeader header = copy.info(1).header;
  const StoredClusterFrame::Order order = frame.orderAfter(header, input.context);
  if (order.digest != header.digest) return search.miss("the output has other clusters");
  if (order.indices && unmoved) {
    search.miss(*unmoved +
                ": has an entry for each cluster, and does not line up with them in the output. Once it is moved to "
                "the frame's clusters/, compress with --overwrite writes the output anew. If it is not per cluster, "
                "name it in the job's key not_per_cluster");
  }
  for (const OwnMember& member : frame.ownColumns().members) {
    search.check(member.path, [&] {
      const OwnMember* const found = ownMemberAt(copy, member.path);
      if (found == nullptr) failFile("is not in the output, which compress with --overwrite writes anew");
      if (member.object.isDataset()) checkCopyOfColumn(member, order.indices, *found, input.context);
      search.findAttributes(member.object, Names::ofAttributes(member.object).all(), found->object, member.path);
    });
  }
}

void compareOwnColumns(ReaderState& original, ReaderState& archive, const std::string& frame) {
  original.withFrame<StoredClusterFrame>(frame, [&](StoredClusterFrame& stored) {
    CopySearch search(original.file, original.context);
    findOwnColumns(stored, frame, original, archive, search);
    const StoredCompressedFrame copy(archive.root.openFrame(frame));
    for (const OwnMember& member : copy.ownColumns().members) {
      if (ownMemberAt(stored, member.path) == nullptr) search.miss(member.path + ": is in the output alone");
    }
    search.close();
  });
}

}  // namespace tpczip::detail
