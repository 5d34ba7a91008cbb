#include "ctf/writing/root_writer.hpp"

#include <limits>
#include <utility>

#include "ctf/root_compression.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr std::uint64_t kFirstRecordAt = 100;
/// The start of 1995, the earliest that ROOT can say.
constexpr std::uint32_t kDate = 1 << 22 | 1 << 17;
constexpr int kDeflateLevel = 6;

void writeKey(ObjectWriter& out, const KeyNames& names, RecordPlace place, std::uint32_t keyBytes) {
  constexpr int kWideKey = 1004;
  if (place.unpackedBytes > std::numeric_limits<std::int32_t>::max() ||
      keyBytes > std::numeric_limits<std::int16_t>::max())
    throw Error(ErrorKind::limit, printable(names.name) + ": is too large for a record of a ROOT file");
  out.numbers<std::int32_t>(place.bytes);
  out.numbers<std::int16_t>(kWideKey);
  out.numbers<std::uint32_t>(place.unpackedBytes - keyBytes, kDate);
  out.numbers<std::uint16_t>(keyBytes, names.cycle);
  out.numbers<std::uint64_t>(place.offset, place.offset == kFirstRecordAt ? 0 : kFirstRecordAt);
  for (const std::string* text : {&names.className, &names.name, &names.title}) out.text(*text);
  out.raw(names.tail);
}

ObjectWriter keyOf(const KeyNames& names, RecordPlace place) {
  ObjectWriter key;
  writeKey(key, names, place, names.keyBytes());
  return key;
}

void writeClass(ObjectWriter& out, const ClassShape& shape) {
  out.object(shape.versionOfInfo, [&] {
    out.named(shape.name, "");
    out.numbers<std::uint32_t>(shape.checksum, shape.version);
    out.pointer(&shape.members, "TObjArray", [&] {
      out.array(shape.members,
                [&](const auto& member) { out.pointer(&member, member.first, [&] { out.raw(member.second); }); });
    });
  });
}

}  // namespace

std::uint32_t KeyNames::keyBytes() const {
  ObjectWriter key;
  writeKey(key, *this, {}, 0);
  return static_cast<std::uint32_t>(key.bytes().size());
}

RootWriter::RootWriter(PendingFile& file, std::string name)
    : file_(file), name_(std::move(name)), deflater_(kDeflateLevel) {
  append(start({}, {}, {}, 0));
}

void RootWriter::append(std::span<const std::uint8_t> bytes) {
  file_.write(std::exchange(end_, end_ + bytes.size()), bytes.data(), bytes.size());
}

RecordPlace RootWriter::startRecord(const KeyNames& names, std::uint64_t contentBytes) {
  const RecordPlace place{end_, names.keyBytes() + contentBytes, names.keyBytes() + contentBytes};
  append(keyOf(names, place).bytes());
  return place;
}

RecordPlace RootWriter::addRecord(const KeyNames& names, std::span<const std::uint8_t> content) {
  // Less seldom gets shorter, and a tree has hundreds of such baskets.
  constexpr std::size_t kFewestPackedBytes = 64;
  const std::vector<std::uint8_t> stored = content.size() < kFewestPackedBytes
                                               ? std::vector(content.begin(), content.end())
                                               : packRecord(content, deflater_);
  const RecordPlace place{end_, names.keyBytes() + stored.size(), names.keyBytes() + content.size()};
  ObjectWriter record = keyOf(names, place);
  record.raw(stored);
  append(record.bytes());
  return place;
}

void RootWriter::addObject(const KeyNames& names, const std::function<void(ObjectWriter&)>& write) {
  ObjectWriter content(names.keyBytes());
  write(content);
  keysOfObjects_.raw(keyOf(names, addRecord(names, content.bytes())).bytes());
  ++objects_;
}

void RootWriter::addText(const std::string& name, std::string_view text) {
  addObject({"TObjString", name}, [&](ObjectWriter& out) {
    out.object(1, [&] {
      out.base();
      out.text(text);
    });
  });
}

RecordPlace RootWriter::addList(std::span<const std::uint8_t> content) {
  const RecordPlace place = startRecord({"TFile", name_}, content.size());
  append(content);
  return place;
}

void RootWriter::close(const std::vector<ClassShape>& classes, std::uint64_t identity) {
  const KeyNames ofClasses{"TList", "StreamerInfo", "Doubly linked list"};
  ObjectWriter list(ofClasses.keyBytes());
  list.object(5, [&] {
    list.base();
    list.text("");
    list.numbers<std::int32_t>(classes.size());
    for (const ClassShape& shape : classes) {
      list.pointer(&shape, "TStreamerInfo", [&] { writeClass(list, shape); });
      list.text("");
    }
  });
  const RecordPlace placeOfClasses = addRecord(ofClasses, list.bytes());

  ObjectWriter keys;
  keys.numbers<std::int32_t>(objects_);
  keys.raw(keysOfObjects_.bytes());
  const RecordPlace keyList = addList(keys.bytes());

  // The only free room is that behind the end.
  constexpr std::uint64_t kStep = 1'000'000'000;
  constexpr int kWideFree = 1001;
  const std::uint64_t end = end_ + KeyNames{"TFile", name_}.keyBytes() + sizeof(std::int16_t) + 2 * sizeof end_;
  ObjectWriter room;
  room.numbers<std::int16_t>(kWideFree);
  room.numbers<std::uint64_t>(end, (end / kStep + 2) * kStep);
  const std::vector<std::uint8_t> first = start(keyList, placeOfClasses, addList(room.bytes()), identity);
  file_.write(0, first.data(), first.size());
}

/// The file's header and its first record, which has the directory.
std::vector<std::uint8_t> RootWriter::start(RecordPlace keyList, RecordPlace classes, RecordPlace free,
                                            std::uint64_t identity) const {
  constexpr int kWideFileOfRoot632 = 1'063'200;
  constexpr int kWideDirectory = 1005;
  constexpr int kZlibAtLevel0 = 100;  // As in O2's files, so that `hadd -fk` leaves the payloads alone.
  const auto writeUuid = [&](ObjectWriter& out) {
    out.numbers<std::uint16_t>(1);
    out.numbers<std::uint64_t>(identity, free.offset);
  };
  const KeyNames names{"TFile", name_};
  ObjectWriter content;
  content.text(name_);
  content.text("");
  const std::uint64_t nameBytes = names.keyBytes() + content.bytes().size();
  content.numbers<std::int16_t>(kWideDirectory);
  content.numbers<std::uint32_t>(kDate, kDate, keyList.bytes, nameBytes);
  content.numbers<std::uint64_t>(kFirstRecordAt, 0, keyList.offset);
  writeUuid(content);

  ObjectWriter out;
  out.numbers<std::uint32_t>(kRootMagic, kWideFileOfRoot632, kFirstRecordAt);
  out.numbers<std::uint64_t>(free.offset + free.bytes, free.offset);
  out.numbers<std::uint32_t>(free.bytes, 1, nameBytes);
  out.numbers<std::uint8_t>(sizeof(std::uint64_t));
  out.numbers<std::uint32_t>(kZlibAtLevel0);
  out.numbers<std::uint64_t>(classes.offset);
  out.numbers<std::uint32_t>(classes.bytes);
  writeUuid(out);
  out.raw(std::vector<std::uint8_t>(kFirstRecordAt - out.bytes().size()));
  const std::uint64_t bytes = names.keyBytes() + content.bytes().size();
  out.raw(keyOf(names, {kFirstRecordAt, bytes, bytes}).bytes());
  out.raw(content.bytes());
  return {out.bytes().begin(), out.bytes().end()};
}

}  // namespace tpczip::detail::ctf
