#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "ctf/archive.hpp"
#include "system/ordered_writer.hpp"

namespace tpczip::detail {

/// Writes an archive's CTF file from its first byte to its last. It is given the cuts, and reads the rest between them
/// as it goes. The archive's file must outlive it.
class CtfStream {
 public:
  /// `name` stands for the descriptor in messages.
  CtfStream(int descriptor, std::string name, const ctf::Archive& archive);

  /// They may come in any order, but take least memory in that of the file.
  void putCut(std::uint64_t offset, std::span<const std::byte> bytes);
  /// Throws, and leaves the stream short, unless it has the original's hash.
  void finish(const ctf::Original& original);

 private:
  void putRestThatIsDue();

  std::string name_;
  OrderedWriter writer_;
  ctf::RestReader nextOfRest_;
  std::optional<ctf::Stretch> due_;
};

}  // namespace tpczip::detail
