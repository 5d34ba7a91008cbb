#include "ctf/root_file.hpp"

#include "ctf/root_compression.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Where a key says how long it is.
constexpr std::size_t kKeyLengthAt = 14;
/// Enough for what is read of the file's header, or of a directory.
constexpr std::uint64_t kHeaderBytes = 64;

}  // namespace

Key readKey(Cursor& cursor) {
  Key key;
  key.recordBytes = cursor.number<std::uint32_t>();
  const bool isWide = cursor.number<std::int16_t>() > 1000;
  key.contentBytes = cursor.number<std::uint32_t>();
  cursor.take(sizeof(std::uint32_t));
  key.keyBytes = cursor.number<std::uint16_t>();
  key.cycle = cursor.number<std::int16_t>();
  key.offset = cursor.seek(isWide);
  cursor.seek(isWide);
  key.className = cursor.text();
  key.name = cursor.text();
  cursor.text();
  return key;
}

RootFile::RootFile(const std::filesystem::path& path)
    : RootFile(std::make_shared<const Descriptor>(Descriptor::openToRead(path))) {}

RootFile::RootFile(const std::shared_ptr<const Descriptor>& file)
    : RootFile(file->size(),
               [file](std::uint64_t offset, void* bytes, std::uint64_t count) { file->read(offset, bytes, count); }) {}

RootFile::RootFile(std::uint64_t size, ReadBytes read) : read_(std::move(read)), size_(size) {
  objects_ = objectsOfDirectoryAt(readHeader());
}

std::uint64_t RootFile::readHeader() {
  if (size_ == 0) failFile("is empty");
  const std::vector<std::uint8_t> bytes = bytesUpTo(0, kHeaderBytes);
  Cursor header(bytes);
  if (size_ < sizeof kRootMagic || header.number<std::uint32_t>() != kRootMagic) failFile("is not a ROOT file");
  if (size_ < kHeaderBytes) failFile("is cut short: it ends within ROOT's header");
  const bool isWide = header.number<std::int32_t>() >= 1000000;
  const std::uint64_t begin = header.number<std::uint32_t>();
  const std::uint64_t end = header.seek(isWide);
  header.seek(isWide);
  header.take(2 * sizeof(std::uint32_t));
  const std::uint64_t directoryAt = begin + header.number<std::uint32_t>();
  header.take(sizeof(std::uint8_t) + sizeof(std::int32_t));
  classesAt_ = header.seek(isWide);
  if (end > size_)
    failFile("is cut short: it has " + std::to_string(size_) + " bytes, but its header says " + std::to_string(end));
  return directoryAt;
}

std::vector<Key> RootFile::objectsOfDirectoryAt(std::uint64_t offset) const {
  const auto [keyList, keyListBytes] = within("the directory", [&] {
    const std::vector<std::uint8_t> bytes = bytesUpTo(offset, kHeaderBytes);
    Cursor directory(bytes);
    const bool hasWideSeeks = directory.number<std::int16_t>() > 1000;
    directory.take(2 * sizeof(std::uint32_t));
    const auto listBytes = directory.number<std::uint32_t>();
    directory.take(sizeof(std::uint32_t));
    directory.seek(hasWideSeeks);
    directory.seek(hasWideSeeks);
    const std::uint64_t list = directory.seek(hasWideSeeks);
    if (list == 0) {
      failFile(
          "has no list of keys: the file was never closed, so its writer is still at work, or its writer died and "
          "ROOT must first recover it, by opening it for update");
    }
    return std::pair{list, listBytes};
  });
  return within("the list of keys", [this, keyList = keyList, keyListBytes = keyListBytes] {
    const std::vector<std::uint8_t> bytes = bytesAt(keyList, keyListBytes);
    // Of the list's own key only the length counts. Some writers leave its seeks and sizes wrong, and ROOT reads that.
    Cursor ownKey(bytes);
    ownKey.take(kKeyLengthAt);
    Cursor list(bytes);
    list.take(ownKey.number<std::uint16_t>());
    std::vector<Key> objects;
    for (auto count = list.number<std::uint32_t>(); count != 0; --count) objects.push_back(readKey(list));
    return objects;
  });
}

std::vector<Key> RootFile::objectsIn(const Key& directory) const {
  return objectsOfDirectoryAt(directory.offset + keyAt(directory.offset).keyBytes);
}

const Key* findKey(const std::vector<Key>& objects, std::string_view name) {
  const Key* latest = nullptr;
  for (const Key& key : objects) {
    if (key.name == name && (latest == nullptr || key.cycle > latest->cycle)) latest = &key;
  }
  return latest;
}

Key RootFile::keyAt(std::uint64_t offset) const {
  const std::vector<std::uint8_t> length = bytesAt(std::min(offset, size_) + kKeyLengthAt, sizeof(std::uint16_t));
  const std::vector<std::uint8_t> bytes = bytesAt(offset, Cursor(length).number<std::uint16_t>());
  Cursor cursor(bytes);
  Key key = readKey(cursor);
  if (key.offset != offset || key.recordBytes < key.keyBytes || key.recordBytes > size_ - offset) {
    failFile("is damaged: there is no sound record at byte " + std::to_string(offset));
  }
  key.tail.assign(bytes.end() - static_cast<std::ptrdiff_t>(cursor.left()), bytes.end());
  return key;
}

std::vector<std::uint8_t> RootFile::content(const Key& key) const {
  if (!key.isCompressed()) return bytesAt(key.offset + key.keyBytes, key.contentBytes);
  return unpackRecord(bytesAt(key.offset + key.keyBytes, key.recordBytes - key.keyBytes), key.contentBytes);
}

std::vector<std::uint8_t> RootFile::bytesAt(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size_ || count > size_ - offset) failFile("is damaged or cut short: it points beyond the file's end");
  std::vector<std::uint8_t> bytes(count);
  read(offset, bytes.data(), count);
  return bytes;
}

std::vector<std::uint8_t> RootFile::bytesUpTo(std::uint64_t offset, std::uint64_t count) const {
  return bytesAt(offset, std::min(count, size_ - std::min(offset, size_)));
}

}  // namespace tpczip::detail::ctf
