#include <array>

#include "hdf5/losses.hpp"
#include "layout/frame_header.hpp"
#include "layout/stored_frame.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip::detail {
namespace {

// In the order of Length.
constexpr std::array<const char*, 5> kCountNames = {"nTracks", "nAttachedClusters", "nAttachedClustersReduced",
                                                    "nUnattachedClusters", "nSliceRows"};

/// Well above the columns' own size, which the coder exceeds by a few percent at most.
std::uint64_t mostAnsBytes(const FrameHeader& header) {
  return 64 * (header.nStoredClusters() + header.nTracks) + (std::uint64_t{16} << 20);
}

}  // namespace

StoredCompressedFrame::StoredCompressedFrame(Group group)
    : StoredFrame(std::move(group)), info_(readHeader(attributes_)) {
  if (info_.encoding == Encoding::ans) {
    const StoredColumn& coded = *open(group_, "ans", true);
    within(coded.name, [&] {
      coded.checkIsVector();
      if (coded.entries <= mostAnsBytes(info_.header)) return;
      failFile("has " + std::to_string(coded.entries) + " bytes, far too many for the frame's counts");
    });
    info_.ansBytes = coded.entries;
    open(group_, kReachDataset, false);
  } else {
    forEachColumn([&](ColumnInfo column) {
      checkEntries(*open(group_, std::string(column.name), true), info_.header.count(column.length),
                   kCountNames.at(static_cast<std::size_t>(column.length)));
    });
  }
  checkHeaderChecksum(attributes_, info_);
  if (std::optional<Group> clusters = group_.findGroup("clusters")) {
    own_ = OwnColumns(*clusters, info_.header.nDecodedClusters());
    for (const std::string& name : clusters->members.others()) own_.misfits.push_back("clusters/" + name);
    info_.hasOwnColumns = !own_.empty();
  }
}

StoredCompressedFrame::StoredCompressedFrame(Group group, const CompressedFrameInfo& info)
    : StoredFrame(std::move(group)), info_(info) {
  checkHeaderChecksum(attributes_, readHeader(attributes_));  // After which these attributes count as the format's.
}

CompressedFrameInfo StoredCompressedFrame::info(unsigned threads) const {
  CompressedFrameInfo info = info_;
  info.scratchBytes += scratchBytes(threads);
  // The marks and the indices of the clusters that filters keep.
  if (info.hasOwnColumns) info.scratchBytes += (1 + sizeof(std::uint32_t)) * info.header.nDecodedClusters();
  return info;
}

void StoredCompressedFrame::noteLosses(const std::string& place, IoContext& context) {
  for (const char* name : {"extra", "inputAttributes", "ctf"}) within(name, [&] { group_.members.find(name); });
  noteLostMembers(group_, "", place, context);
  for (const std::string& path : own_.misfits) noteLostMember(path, place, context);
  noteStrayAttributes(otherAttributes(FileKind::compressed), place, context);
  noteLostComment(group_.handle, "the frame", place, context);
  for (const auto& column : columns_) noteLostAttributes(column->dataset, column->name, place, context);
}

void StoredCompressedFrame::checkReadable(Encoding encoding) const {
  if (info_.encoding != encoding) throw Error(ErrorKind::badArgument, "is not in the encoding that was asked for");
  for (const auto& column : columns_) {
    if (column->entries == 0 || column->storedBytes() != 0 || column->name == kReachDataset) continue;
    failFile(column->name + ": its " + std::to_string(column->entries) + " entries are missing or damaged");
  }
}

void StoredCompressedFrame::read(const ExecSpace& exec, HostCompressedFrame& compressed, IoContext& context,
                                 Unpacking* later) const {
  checkReadable(Encoding::columns);
  compressed.allocate(exec, info_.header);
  std::vector<ColumnRead> reads;
  forEachColumn([&](ColumnInfo column, auto& view) { reads.emplace_back(*find(column.name), view.data()); },
                compressed);
  readColumns(reads, context, Unwritten::damage, later);
}

void StoredCompressedFrame::read(const ExecSpace& exec, Bytes<MirrorSpace>& coded, IoContext& context,
                                 Unpacking* later) const {
  checkReadable(Encoding::ans);
  coded.allocate(exec, info_.ansBytes);
  readColumns({{*find("ans"), coded.view.data()}}, context, Unwritten::damage, later);
}

std::vector<std::uint32_t> StoredCompressedFrame::reach(IoContext& context) const {
  const StoredColumn* const stored = find(kReachDataset);
  if (stored == nullptr) return {};
  if (stored->entries == 0 || stored->entries > mostStoredReachWords(info_.header)) return {0};
  std::vector<std::uint32_t> words(stored->entries);
  try {
    readColumns({{*stored, words.data()}}, context, Unwritten::damage);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::badData) throw;
    return {0};  // The clusters do not depend on it.
  }
  return words;
}

std::shared_ptr<const Excerpt> StoredCompressedFrame::readExcerpt(const ExecSpace& exec, const Filters& filters,
                                                                  Bytes<MirrorSpace>& coded, const std::string& place,
                                                                  IoContext& context) const {
  // Only the whole frame tells which values of the user's belong to a cluster, and whether O2's columns are exact.
  const bool lacksWitnesses = info_.header.hasO2Model() && !info_.header.settingsKnown && !info_.witnesses;
  if (find(kReachDataset) == nullptr || info_.hasOwnColumns || lacksWitnesses) return nullptr;
  checkReadable(Encoding::ans);
  const StoredColumn& bytes = *find("ans");
  // Another program may have stored them so that HDF5 converts or inflates all for each part.
  if (bytes.extents.size() != 1 || bytes.numbers.type != NumberType::of<std::uint8_t>() ||
      bytes.backing.largestChunkBytes() != 0 || bytes.backing.isVirtual() || bytes.backing.hasUnwritten())
    return nullptr;
  const auto readPart = [&](std::uint64_t offset, std::span<std::uint8_t> target) {
    context.poll();
    within(bytes.name, [&] { bytes.backing.read(bytes.numbers.memoryType, {offset}, {target.size()}, target.data()); });
  };
  const StoredBytes stored{bytes.entries, readPart};
  const std::vector<std::uint32_t> index = reach(context);
  if (isReachOf(info_.header, ansChecksumOf(stored), index))
    return detail::readExcerpt(exec, info_.header, index, filters, stored, coded);
  context.warn(place,
               "reach: is damaged, so the whole frame is decoded; `tpczip repack --archive` makes this index anew");
  return nullptr;
}

}  // namespace tpczip::detail
