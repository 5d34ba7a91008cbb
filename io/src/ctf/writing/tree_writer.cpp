#include "ctf/writing/tree_writer.hpp"

#include <algorithm>
#include <utility>

namespace tpczip::detail::ctf {
namespace {

/// ROOT's defaults.
constexpr std::uint64_t kBasketBytes = 32'000;
constexpr int kOffsetLength = 1000;

void writeFeatures(ObjectWriter& out) {
  constexpr std::uint32_t kChecksum = 0x1AA12F10;
  out.object(0, [&] {
    out.numbers<std::uint32_t>(kChecksum);
    out.numbers<std::uint8_t>(0);
  });
}

void writeFillStyle(ObjectWriter& out) {
  out.object(2, [&] { out.numbers<std::int16_t>(0, 1001); });
}

void writeLeaf(ObjectWriter& out, const LeafShape* leaf) {
  out.pointer(leaf, "TLeafElement", [&] {
    out.object(1, [&] {
      out.object(2, [&] {
        out.named(leaf->name, leaf->title);
        out.numbers<std::int32_t>(leaf->length, leaf->width, leaf->offset);
        out.numbers<std::uint8_t>(leaf->isRange, leaf->isUnsigned);
        writeLeaf(out, leaf->count);
      });
      out.numbers<std::int32_t>(leaf->id, leaf->type);
    });
  });
}

void writeSizes(ObjectWriter& out, const std::vector<RecordPlace>& baskets) {
  for (const auto size : {&RecordPlace::unpackedBytes, &RecordPlace::bytes}) {
    std::uint64_t sum = 0;
    for (const RecordPlace& basket : baskets) sum += basket.*size;
    out.numbers<std::int64_t>(sum);
  }
}

}  // namespace

TreeWriter::TreeWriter(RootWriter& file, const TreeShape& shape, std::string name, std::string title)
    : file_(file), shape_(shape), name_(std::move(name)), title_(std::move(title)) {
  for (const BranchShape& branch : shape.branches) {
    if (!branches_.try_emplace(branch.name, Filling{&branch, branch.maximum}).second)
      failFile("would have two branches named " + printable(branch.name));
  }
}

void TreeWriter::fill(const std::string& branch, std::uint64_t bytes,
                      const std::function<void(const TakeBytes&)>& give) {
  if (bytes >= Cursor::kHasLength)
    throw Error(ErrorKind::limit, printable(branch) + ": an entry is over ROOT's limit of 1 GiB");
  Filling& filling = branches_.at(branch);
  if (filling.waiting.size() + bytes > kBasketBytes) flush(filling);
  filling.starts.push_back(filling.waiting.size());
  if (bytes > kBasketBytes) return writeBasket(filling, bytes, give);
  give([&](std::span<const std::uint8_t> piece) {
    filling.waiting.insert(filling.waiting.end(), piece.begin(), piece.end());
  });
}

void TreeWriter::fill(const std::string& branch, std::span<const std::uint8_t> entry) {
  fill(branch, entry.size(), [&](const TakeBytes& take) { take(entry); });
}

void TreeWriter::fillCount(const std::string& branch, std::int32_t count) {
  fillNumber<std::int32_t>(branch, count);
  branches_.at(branch).maximum = std::max(branches_.at(branch).maximum, count);
}

void TreeWriter::flush(Filling& branch) {
  if (branch.starts.empty()) return;
  writeBasket(branch, branch.waiting.size(), [&](const TakeBytes& take) { take(branch.waiting); });
  branch.waiting.clear();
}

void TreeWriter::writeBasket(Filling& branch, std::uint64_t entryBytes,
                             const std::function<void(const TakeBytes&)>& give) {
  const BranchShape& shape = *branch.shape;
  const std::vector<std::uint64_t> starts = std::exchange(branch.starts, {});
  KeyNames names{"TBasket", shape.name, name_, static_cast<std::uint16_t>(branch.baskets.size())};
  const auto setTail = [&](std::uint64_t recordBytes, std::uint64_t endOfEntries) {
    ObjectWriter tail;
    tail.numbers<std::int16_t>(3);
    tail.numbers<std::int32_t>(recordBytes, shape.hasOneSize ? entryBytes / starts.size() : starts.size() + 1);
    tail.numbers<std::int32_t>(starts.size(), endOfEntries);
    tail.numbers<std::uint8_t>(0);
    names.tail.assign(tail.bytes().begin(), tail.bytes().end());
  };
  setTail(0, 0);  // It counts for the key's length.
  const std::uint64_t keyBytes = names.keyBytes();
  ObjectWriter table;
  if (!shape.hasOneSize) {
    table.numbers<std::int32_t>(starts.size() + 1);
    for (const std::uint64_t start : starts) table.numbers<std::int32_t>(keyBytes + start);
    table.numbers<std::int32_t>(0);
  }
  const std::uint64_t contentBytes = entryBytes + table.bytes().size();
  setTail(keyBytes + contentBytes, keyBytes + entryBytes);

  // Payloads are coded already, and an archive cuts them out best where they lie as they are.
  if (shape.count != nullptr || entryBytes > kBasketBytes) {
    branch.baskets.push_back(file_.startRecord(names, contentBytes));
    give([&](std::span<const std::uint8_t> piece) { file_.append(piece); });
    file_.append(table.bytes());
  } else {
    ObjectWriter content;
    give([&](std::span<const std::uint8_t> piece) { content.raw(piece); });
    content.raw(table.bytes());
    branch.baskets.push_back(file_.addRecord(names, content.bytes()));
  }
  branch.firstEntries.push_back(branch.firstEntries.back() + starts.size());
}

void TreeWriter::writeBranch(ObjectWriter& out, const BranchShape& shape, std::uint64_t entries) const {
  const Filling& filling = branches_.at(shape.name);
  const auto writeList = [&](auto number, std::uint64_t RecordPlace::* member) {
    out.numbers<std::uint8_t>(1);
    for (const RecordPlace& basket : filling.baskets) out.numbers<decltype(number)>(basket.*member);
    out.numbers<decltype(number)>(0);
  };
  const auto writeFields = [&] {
    out.named(shape.name, shape.title);
    writeFillStyle(out);
    out.numbers<std::int32_t>(0, kBasketBytes, shape.hasOneSize ? 0 : kOffsetLength, filling.baskets.size());
    out.numbers<std::int64_t>(filling.firstEntries.back());
    writeFeatures(out);
    out.numbers<std::int32_t>(shape.offset, filling.firstEntries.size(), shape.splitLevel);
    out.numbers<std::int64_t>(entries, 0);
    writeSizes(out, filling.baskets);
    out.array(shape.branches, [&](const BranchShape* below) { writeBranch(out, *below, entries); });
    out.array(shape.leaves, [&](const LeafShape* leaf) { writeLeaf(out, leaf); });
    out.array(std::span<const int>(), [](int /*embeddedBasket*/) {});
    writeList(std::int32_t{}, &RecordPlace::bytes);
    out.numbers<std::uint8_t>(1);
    for (const std::uint64_t first : filling.firstEntries) out.numbers<std::int64_t>(first);
    writeList(std::int64_t{}, &RecordPlace::offset);
    out.text("");
  };
  out.pointer(&shape, "TBranchElement", [&] {
    out.object(10, [&] {
      out.object(13, writeFields);
      for (const std::string* name : {&shape.className, &shape.parentClass, &shape.clonesClass}) out.text(*name);
      out.numbers<std::uint32_t>(shape.checksum);
      out.numbers<std::int16_t>(shape.classVersion);
      out.numbers<std::int32_t>(shape.id, shape.kind, shape.type, filling.maximum, out.referenceTo(shape.count), 0);
    });
  });
}

void TreeWriter::close(std::uint64_t entries) {
  std::vector<RecordPlace> baskets;
  std::vector<const LeafShape*> leaves;
  for (const BranchShape& shape : shape_.branches) {
    Filling& filling = branches_.at(shape.name);
    flush(filling);
    baskets.insert(baskets.end(), filling.baskets.begin(), filling.baskets.end());
    leaves.insert(leaves.end(), shape.leaves.begin(), shape.leaves.end());
  }
  // The numbers without a name are the defaults of ROOT's settings for drawing, scanning and saving.
  file_.addObject({"TTree", name_, title_}, [&](ObjectWriter& out) {
    out.object(20, [&] {
      out.named(name_, title_);
      out.object(2, [&] { out.numbers<std::int16_t>(602, 1, 1); });
      writeFillStyle(out);
      out.object(2, [&] {
        out.numbers<std::int16_t>(1, 1);
        out.numbers<float>(1);
      });
      out.numbers<std::int64_t>(entries);
      writeSizes(out, baskets);
      out.numbers<std::int64_t>(0, 0);
      out.numbers<double>(1);
      out.numbers<std::int32_t>(0, 25, 0, kOffsetLength, 0);
      out.numbers<std::int64_t>(1e12, 1e12, 0, -300'000'000, -30'000'000, 1'000'000);
      out.numbers<std::uint8_t>(0, 0);
      writeFeatures(out);
      out.array(shape_.top, [&](const BranchShape* branch) { writeBranch(out, *branch, entries); });
      out.array(leaves, [&](const LeafShape* leaf) { writeLeaf(out, leaf); });
      out.numbers<std::uint32_t>(0, 0, 0, 0, 0, 0, 0);
    });
  });
}

}  // namespace tpczip::detail::ctf
