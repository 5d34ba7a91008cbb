#pragma once

#include "ctf/archive.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::detail::ctf {

/// A CTF file that is being made again. It gets its name only if it has the original's hash.
class Restoration {
 public:
  Restoration(const std::filesystem::path& path, const Original& original, const IoOptions& options);

  /// Takes those of one frame, in any order of frames.
  void write(std::vector<Payload> payloads);
  /// Adds the rest. Gives the size, or nothing if the name was taken and that file was kept.
  std::optional<std::uint64_t> finish(const Archive& archive, IfExists ifExists);

 private:
  void writeSparsely(std::uint64_t offset, std::span<const std::uint8_t> bytes);

  IoContext context_;
  Original original_;
  PendingFile file_;
};

}  // namespace tpczip::detail::ctf
