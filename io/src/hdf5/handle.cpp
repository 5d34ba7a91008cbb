#include "hdf5/handle.hpp"

#include <array>
#include <cstdlib>
#include <limits>

#include "tpczip/descriptor.hpp"

namespace tpczip::detail {
namespace {

struct Hdf5Cause {
  std::array<char, 1024> text = {};
  bool outOfMemory = false;
};

herr_t takeInnermostCause(unsigned depth, const H5E_error2_t* error, void* data) {
  auto& cause = *static_cast<Hdf5Cause*>(data);
  if (depth != 0 || error->desc == nullptr) return 0;
  std::string_view(error->desc).copy(cause.text.data(), cause.text.size() - 1);
  cause.outOfMemory = error->min_num == H5E_NOSPACE;
  return 0;
}

/// HDF5 has no code for this, and words it in several ways.
bool isAboutVersion(std::string_view text) {
  return text.starts_with("bad version number for") || text.starts_with("bad superblock version") ||
         text.starts_with("unknown datatype class");
}

void silenceHdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

}  // namespace

void failHdf5(std::string_view action) {
  Hdf5Cause cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, takeInnermostCause, &cause);
  H5Eclear2(H5E_DEFAULT);
  const std::string what(action);
  const std::string_view text = cause.text.data();
  constexpr std::string_view kErrno = "errno = ";
  if (const std::size_t at = text.rfind(kErrno); at != std::string_view::npos) {
    failSystem(what, static_cast<int>(std::strtol(cause.text.data() + at + kErrno.size(), nullptr, 10)));
  }
  if (cause.outOfMemory) throw Error(ErrorKind::limit, what + ": out of memory");
  const std::string detail = printable(text.substr(0, text.find('\n')));
  if (action == kCannotWrite) throw Error(ErrorKind::io, what + ": " + detail);
  if (text.starts_with("truncated file")) failFile("is cut short (" + detail + ")");
  if (text.starts_with("file signature not found")) failFile("is not an HDF5 file, or its start is damaged");
  if (text.starts_with("file is already open for write")) throw Error(ErrorKind::io, kStillBeingWritten);
  if (isAboutVersion(text)) {
    throw Error(ErrorKind::tooNew,
                what + ": if the file is sound, it needs a newer HDF5 than this build's " +
                    std::to_string(H5_VERS_MAJOR) + "." + std::to_string(H5_VERS_MINOR) + " (" + detail +
                    "); write it with h5py's libver=(\"earliest\", \"v110\"), or build tpczip with a newer HDF5");
  }
  failFile(what + ": the file is damaged (" + detail + ")");
}

QuietHdf5::QuietHdf5() {
  if (H5Eget_auto2(H5E_DEFAULT, &printer_, &printerData_) < 0) printer_ = nullptr;
  silenceHdf5();
  // HDF5 leaks on some damaged files, and then complains at exit. This runs before its own handler does.
  [[maybe_unused]] static const int registered = std::atexit(silenceHdf5);
}

QuietHdf5::~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, printer_, printerData_); }

Handle::~Handle() {
  if (id_ < 0) return;
  const QuietHdf5 quiet;
  H5Idec_ref(id_);
}

Extents extentsOf(hid_t space) {
  Extents extents(H5S_MAX_RANK);
  extents.resize(checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr)));
  return extents;
}

std::uint64_t saturatedProduct(std::uint64_t left, std::uint64_t right) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  return right != 0 && left > kLargest / right ? kLargest : left * right;
}

std::uint64_t entriesOf(hid_t space) {
  if (checked(H5Sget_simple_extent_type(space)) == H5S_NULL) return 0;
  std::uint64_t entries = 1;
  for (const hsize_t extent : extentsOf(space)) entries = saturatedProduct(entries, extent);
  return entries;
}

}  // namespace tpczip::detail
