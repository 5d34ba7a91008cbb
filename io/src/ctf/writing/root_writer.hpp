#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "chunks/filters.hpp"
#include "ctf/writing/object_writer.hpp"
#include "ctf/writing/tree_shape.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::detail::ctf {

/// What a key says beside the sizes and the place of its record.
struct KeyNames {
  std::string className;
  std::string name;
  std::string title{};
  std::uint16_t cycle = 1;
  std::vector<std::uint8_t> tail{};  ///< What its class adds.

  [[nodiscard]] std::uint32_t keyBytes() const;
};

struct RecordPlace {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t unpackedBytes = 0;
};

/// Writes the records of a ROOT file, one after the other and all with 64-bit seeks. The bytes do not depend on when it
/// does so. The texts of its errors do not name the file.
class RootWriter {
 public:
  /// `file` must outlive it.
  RootWriter(PendingFile& file, std::string name);

  /// Compressed, if that makes it shorter.
  RecordPlace addRecord(const KeyNames& names, std::span<const std::uint8_t> content);
  /// Never compressed. Give its content to `append` next.
  RecordPlace startRecord(const KeyNames& names, std::uint64_t contentBytes);
  void append(std::span<const std::uint8_t> bytes);

  /// A record that the directory lists.
  void addObject(const KeyNames& names, const std::function<void(ObjectWriter&)>& write);
  void addText(const std::string& name, std::string_view text);

  /// `identity` tells the file from others.
  void close(const std::vector<ClassShape>& classes, std::uint64_t identity);

 private:
  RecordPlace addList(std::span<const std::uint8_t> content);
  [[nodiscard]] std::vector<std::uint8_t> start(RecordPlace keyList, RecordPlace classes, RecordPlace free,
                                                std::uint64_t identity) const;

  PendingFile& file_;
  std::string name_;
  Deflater deflater_;
  std::uint64_t end_ = 0;
  ObjectWriter keysOfObjects_;
  std::uint32_t objects_ = 0;
};

}  // namespace tpczip::detail::ctf
