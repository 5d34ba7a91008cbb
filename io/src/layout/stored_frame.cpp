#include "layout/stored_frame.hpp"

#include <algorithm>

namespace tpczip::detail {

std::vector<DatasetInfo> StoredFrame::datasets() const {
  std::vector<DatasetInfo> datasets;
  datasets.reserve(columns_.size());
  for (const auto& column : columns_) datasets.push_back({column->name, column->entries, column->storedBytes()});
  return datasets;
}

std::optional<std::vector<hid_t>> StoredFrame::columnsWithin(const std::filesystem::path& file) const {
  std::vector<hid_t> datasets;
  for (const auto& column : columns_) {
    const auto& files = column->backing.files();
    if (files.size() != 1 || files.begin()->native() != file.native()) return std::nullopt;
    datasets.push_back(column->dataset);
  }
  return datasets;
}

Carried StoredFrame::carried(FileKind kind) {
  Carried carried = findCarried(group_, attributes_, kind);
  if (kind == FileKind::compressed) carried.findOwnColumns(group_);
  return carried;
}

const StoredColumn* StoredFrame::open(Group& parent, const std::string& path, bool isRequired) {
  return within(path, [&]() -> const StoredColumn* {
    std::optional<Handle> object = parent.find(path.substr(path.rfind('/') + 1));
    if (object) return columns_.emplace_back(std::make_unique<StoredColumn>(std::move(*object), path)).get();
    if (isRequired) failFile("the dataset is missing");
    return nullptr;
  });
}

const StoredColumn* StoredFrame::find(std::string_view path) const {
  const auto match = std::ranges::find_if(columns_, [&](const auto& column) { return column->name == path; });
  return match == columns_.end() ? nullptr : match->get();
}

void StoredFrame::checkEntries(const StoredColumn& column, std::uint64_t expected, const std::string& reference) {
  within(column.name, [&] {
    column.checkIsVector();
    if (column.entries == expected) return;
    failFile("has " + std::to_string(column.entries) + " entries, expected " + std::to_string(expected) + " as in " +
             reference);
  });
}

std::uint64_t StoredFrame::scratchBytes(unsigned threads) const {
  std::uint64_t bytes = 0;
  for (const auto& column : columns_) bytes = std::max(bytes, scratchBytesToRead(*column, threads));
  return bytes + own_.scratchBytes();
}

}  // namespace tpczip::detail
