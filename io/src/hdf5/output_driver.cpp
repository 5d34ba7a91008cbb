#include "hdf5/output_driver.hpp"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#include <algorithm>
#include <cstring>
#include <limits>

namespace tpczip::detail {

template <class Work>
void OutputDriver::attempt(const Work& work) noexcept {
  try {
    work();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    discarding_ = true;
  }
}

struct OutputDriver::Callbacks {
  struct Settings {
    OutputDriver* driver;
  };
  struct File {
    H5FD_t base;
    OutputDriver* driver;
  };

  static OutputDriver& driverOf(const H5FD_t* file) { return *reinterpret_cast<const File*>(file)->driver; }

  static H5FD_t* open(const char*, unsigned, hid_t access, haddr_t) {
    const auto* settings = static_cast<const Settings*>(H5Pget_driver_info(access));
    if (settings == nullptr) return nullptr;
    return reinterpret_cast<H5FD_t*>(new (std::nothrow) File{{}, settings->driver});
  }

  static herr_t close(H5FD_t* file) {
    delete reinterpret_cast<File*>(file);
    return 0;
  }

  static herr_t query(const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_ACCUMULATE_METADATA;  // But no blocks set aside in advance: they would leave gaps.
    return 0;
  }

  static haddr_t allocatedEnd(const H5FD_t* file, H5FD_mem_t) { return driverOf(file).allocatedEnd_; }
  static haddr_t writtenEnd(const H5FD_t* file, H5FD_mem_t) { return driverOf(file).writtenEnd_; }

  static herr_t setAllocatedEnd(H5FD_t* file, H5FD_mem_t, haddr_t end) {
    driverOf(file).allocatedEnd_ = end;
    return 0;
  }

  static herr_t read(H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t size, void* bytes) {
    OutputDriver& driver = driverOf(file);
    std::memset(bytes, 0, size);
    driver.attempt([&] { driver.file_.descriptor().readUpTo(address, bytes, size); });
    for (const HeldWrite& held : driver.heldMetadata_) {
      const haddr_t from = std::max(address, held.address);
      const haddr_t to = std::min<haddr_t>(address + size, held.address + held.bytes.size());
      if (from >= to) continue;
      std::memcpy(static_cast<char*>(bytes) + (from - address), &held.bytes[from - held.address], to - from);
    }
    return 0;
  }

  static herr_t write(H5FD_t* file, H5FD_mem_t kind, hid_t, haddr_t address, std::size_t size, const void* bytes) {
    OutputDriver& driver = driverOf(file);
    driver.writtenEnd_ = std::max<haddr_t>(driver.writtenEnd_, address + size);
    if (!driver.discarding_) driver.attempt([&] { driver.file_.write(address, bytes, size); });
    if (driver.discarding_ && kind != H5FD_MEM_DRAW) {
      const auto* first = static_cast<const char*>(bytes);
      driver.attempt([&] { driver.heldMetadata_.push_back({address, {first, first + size}}); });
    }
    return 0;
  }

  static herr_t truncate(H5FD_t* file, hid_t, hbool_t) {
    OutputDriver& driver = driverOf(file);
    if (driver.writtenEnd_ == driver.allocatedEnd_) return 0;
    driver.writtenEnd_ = driver.allocatedEnd_;
    if (!driver.discarding_) driver.attempt([&] { driver.file_.resize(driver.allocatedEnd_); });
    return 0;
  }

  static hid_t registerDriver() {
    H5FD_class_t table = {};
#if H5_VERSION_GE(1, 13, 2)
    table.version = H5FD_CLASS_VERSION;
    table.value = 511;  // From the range for private use. It is not stored in files.
#endif
    table.name = "tpczip";
    table.maxaddr = std::numeric_limits<std::int64_t>::max();
    table.fc_degree = H5F_CLOSE_WEAK;
    table.fapl_size = sizeof(Settings);
    table.open = open;
    table.close = close;
    table.query = query;
    table.get_eoa = allocatedEnd;
    table.set_eoa = setAllocatedEnd;
    table.get_eof = writtenEnd;
    table.read = read;
    table.write = write;
    table.truncate = truncate;
    return checked(H5FDregister(&table), kCannotWrite);
  }
};

void OutputDriver::install(hid_t access) {
  static const hid_t driver = Callbacks::registerDriver();
  const Callbacks::Settings settings = {this};
  writtenEnd_ = file_.descriptor().size();
  checked(H5Pset_driver(access, driver, &settings), kCannotWrite);
}

void OutputDriver::check() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace tpczip::detail
