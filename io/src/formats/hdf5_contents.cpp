// The parts of an HDF5 file that a source gives one by one, as Arrays.

#include "formats/ctf_source.hpp"
#include "formats/hdf5_source.hpp"
#include "hdf5/arrays.hpp"
#include "tpczip/internal/frame_columns.hpp"

namespace tpczip::detail {
namespace {

template <class T>
Array readAsArray(const StoredColumn& column, IoContext& context) {
  const auto values = makeBuffer<T>(column.entries);
  readColumns({{column, values.get()}}, context);
  return Array::of(column.name, values.get(), column.entries);
}

std::vector<Array> attributesWithCarried(hid_t object, const Carried& carried, FileKind kind) {
  std::vector<Array> attributes;
  addAttributes(object, attributes);
  if (kind == FileKind::compressed && carried.attributeOwner.isOpen())
    within("inputAttributes", [&] { addAttributes(carried.attributeOwner, attributes); });
  return attributes;
}

}  // namespace

Array Hdf5Source::column(const std::string& frame, const std::string& path) {
  IoContext& context = file().context;
  return file().withFrame<StoredClusterFrame>(frame, [&](const StoredFrame& stored) {
    const StoredColumn* const found = stored.find(path);
    if (found == nullptr) failFile(path + ": the dataset is missing");
    auto* readInItsType = &readAsArray<std::uint8_t>;  // A Frame lacks only columns of bytes, such as `sector`.
    const HostFrame types;
    forEachFrameColumn(
        FrameShape{},
        [&]<class View>(const char* name, std::uint64_t /*length*/, const View& /*view*/) {
          if (path == name) readInItsType = &readAsArray<typename View::value_type>;
        },
        types);
    return readInItsType(*found, context);
  });
}

std::vector<Array> Hdf5Source::attributesOfRoot() {
  const QuietHdf5 quiet;
  if (info_.kind == FileKind::compressed) checkRoot();
  return within(path_,
                [&] { return attributesWithCarried(openMember(file().file, "."), file().root.carried, info_.kind); });
}

FrameContents Hdf5Source::contentsOf(const std::string& frame) {
  file().checkCarried(frame);
  FrameContents contents = file().withAnyFrame(frame, [&](StoredFrame& stored) {
    return FrameContents{attributesWithCarried(stored.group(), stored.carried(info_.kind), info_.kind),
                         stored.datasets(), !stored.ownColumns().empty()};
  });
  if (file().root.isInRest(frame)) {
    const std::string encoding = layoutOfEntry(entryOf(frame)).encoding;
    *std::ranges::find(contents.attributes, "encoding", &Array::name) = {
        "encoding", Array::Kind::paddedText, encoding.size(), {}, encoding};
    contents.datasets = {payloadsOfEntry(entryOf(frame))};
  }
  return contents;
}

std::vector<Array> Hdf5Source::ownColumns(const std::string& frame) {
  file().checkCarried(frame);
  return file().withAnyFrame(frame, [&](const StoredFrame& stored) {
    std::vector<Array> columns;
    for (const OwnMember& member : stored.ownColumns().members) {
      if (!member.object.isDataset()) continue;
      within(member.path, [&] {
        OwnValues values(member, file().context);
        columns.push_back(arrayOf(member.path, values.source().type, member.extents, values.ofCluster(0)));
      });
    }
    return columns;
  });
}

}  // namespace tpczip::detail
