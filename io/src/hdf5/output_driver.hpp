#pragma once

#include <exception>
#include <vector>

#include "hdf5/handle.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::detail {

/// Takes HDF5's writes to a PendingFile, as its file driver. HDF5 cannot close a file after a failed write, and then
/// crashes at exit. So it is never told: the first failure is kept for `check`, and later writes miss the disk.
class OutputDriver {
 public:
  explicit OutputDriver(PendingFile& file) : file_(file) {}

  /// Makes a file access property list use this driver, which must outlive the file that is created with it.
  void install(hid_t access);
  /// Throws the first failure, if there was one.
  void check() const;
  /// Keeps all later writes from the disk.
  void discard() noexcept { discarding_ = true; }

 private:
  struct Callbacks;
  struct HeldWrite {
    haddr_t address;
    std::vector<char> bytes;
  };

  template <class Work>
  void attempt(const Work& work) noexcept;

  PendingFile& file_;
  haddr_t allocatedEnd_ = 0;
  haddr_t writtenEnd_ = 0;
  bool discarding_ = false;
  std::exception_ptr failure_;
  std::vector<HeldWrite> heldMetadata_;  ///< What missed the disk, and HDF5 may read back while it closes.
};

}  // namespace tpczip::detail
