#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ctf/cursor.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::detail::ctf {

inline constexpr std::uint32_t kRootMagic = 0x726F6F74;

/// The start of a record.
struct Key {
  std::uint64_t offset = 0;
  std::uint32_t recordBytes = 0;
  std::uint32_t keyBytes = 0;
  std::uint32_t contentBytes = 0;  ///< When it is not compressed.
  std::int16_t cycle = 0;
  std::string className;
  std::string name;
  std::vector<std::uint8_t> tail;  ///< What its class adds.

  [[nodiscard]] bool isCompressed() const { return recordBytes - keyBytes < contentBytes; }
};

/// Reads the fields that all keys have, and leaves the cursor behind them.
Key readKey(Cursor& cursor);

/// The latest object of this name, or null.
const Key* findKey(const std::vector<Key>& objects, std::string_view name);

/// Copies `count` bytes from `offset` on, or throws.
using ReadBytes = std::function<void(std::uint64_t offset, void* bytes, std::uint64_t count)>;

/// The records of a ROOT file. The texts of its errors do not name the file.
class RootFile {
 public:
  /// Throws unless the file is whole and was closed by its writer or recovered by ROOT.
  explicit RootFile(const std::filesystem::path& path);
  /// The same for a file that lies elsewhere, such as in an archive.
  RootFile(std::uint64_t size, ReadBytes read);

  void read(std::uint64_t offset, void* bytes, std::uint64_t count) const { read_(offset, bytes, count); }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Those at the top level.
  [[nodiscard]] const std::vector<Key>& objects() const { return objects_; }
  [[nodiscard]] std::vector<Key> objectsIn(const Key& directory) const;
  [[nodiscard]] const Key* find(std::string_view name) const { return findKey(objects_, name); }
  /// Of the record that describes the file's classes.
  [[nodiscard]] Key keyOfClasses() const { return keyAt(classesAt_); }
  [[nodiscard]] Key keyAt(std::uint64_t offset) const;
  [[nodiscard]] std::vector<std::uint8_t> content(const Key& key) const;
  /// Checks the range before it allocates.
  [[nodiscard]] std::vector<std::uint8_t> bytesAt(std::uint64_t offset, std::uint64_t count) const;

 private:
  explicit RootFile(const std::shared_ptr<const Descriptor>& file);

  [[nodiscard]] std::vector<std::uint8_t> bytesUpTo(std::uint64_t offset, std::uint64_t count) const;
  /// Gives the place of the top directory.
  std::uint64_t readHeader();
  [[nodiscard]] std::vector<Key> objectsOfDirectoryAt(std::uint64_t offset) const;

  ReadBytes read_;
  std::uint64_t size_;
  std::uint64_t classesAt_ = 0;
  std::vector<Key> objects_;
};

}  // namespace tpczip::detail::ctf
