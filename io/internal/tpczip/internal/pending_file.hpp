#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tpczip/descriptor.hpp"
#include "tpczip/internal/readers.hpp"
#include "tpczip/io.hpp"

namespace tpczip::detail {

/// An output that is written under a temporary name in its final folder, and removed unless it is committed.
/// It does not use HDF5, so any thread may have one. The texts of its errors do not name the file.
class PendingFile {
 public:
  /// Makes the folders that are missing. A nameless file is written in place.
  explicit PendingFile(const std::filesystem::path& path, const Readers& readers = {});
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Takes the bytes and the mode of the file that it will replace. Gives that file, locked against other writers.
  [[nodiscard]] Descriptor startAsCopy();

  void write(std::uint64_t offset, const void* bytes, std::size_t size);
  void resize(std::uint64_t size);
  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }

  /// After the last write. The mode is limited by the readers, and not by the umask. `time` is in nanoseconds since
  /// 1970.
  void setModeAndTime(std::optional<mode_t> mode, std::optional<std::int64_t> time);

  enum class Sync : std::uint8_t { yes, no };
  /// Syncs, renames and syncs the folder. Gives the size, or nothing if the name was taken and that file was kept.
  std::optional<std::uint64_t> commit(IfExists ifExists, Sync sync = Sync::yes);

 private:
  void createTemporary();
  void openTemporary(mode_t mode);
  void removeTemporary() noexcept;
  void restoreTemporary();
  void copyFrom(const Descriptor& file);
  void checkSizeLimit(std::uint64_t size) const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  Readers readers_;
  std::optional<std::int64_t> time_;
  Descriptor descriptor_;
  int slot_ = -1;
  std::uint64_t sizeLimit_ = 0;
  std::uint64_t bytesSinceWriteBack_ = 0;
};

/// Removes the temporaries of all PendingFiles (so of all writers) of this process, and makes their commits throw
/// Cancelled. Safe in a signal handler and from any thread: `abandonPendingFiles(); _exit(75);` leaves nothing behind.
void abandonPendingFiles() noexcept;

/// Removes the temporaries that killed runs left in `folder`, and gives their number. It lists the folder, so call it
/// once a run for each output folder, not once a file. It spares those of live runs, and never throws.
std::size_t removeLeftovers(const std::filesystem::path& folder) noexcept;

/// Whether this is the name of a temporary, which a search for inputs should pass over.
bool isTemporaryName(const std::filesystem::path& path);

}  // namespace tpczip::detail
