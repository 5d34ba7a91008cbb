// The input is a file in one of O2's layouts. The seeds are exported buffers of a simulated frame.

#include <sys/mman.h>

#include <optional>

#include "accepts.hpp"
#include "tpczip/descriptor.hpp"
#include "tpczip/o2_buffers.hpp"

namespace {

void importAs(const std::string& path, std::optional<tpczip::O2Format> format, const tpczip::Conditions& conditions) {
  tpczip::test::accepts([&] {
    const tpczip::O2Reader reader(path, conditions, {}, format);
    if (reader.format() == tpczip::O2Format::compressed) {
      tpczip::HostCompressedFrame compressed;
      reader.read({}, compressed);
    } else {
      tpczip::HostFrame frame;
      reader.read({}, frame);
    }
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!Kokkos::is_initialized()) Kokkos::initialize();
  const tpczip::Descriptor file(memfd_create("buffer", 0));
  file.write(0, data, size);
  const std::string path = "/proc/self/fd/" + std::to_string(file.number());
  importAs(path, std::nullopt, {});
  importAs(path, tpczip::O2Format::clusters, {5.0F, 0});
  importAs(path, tpczip::O2Format::compressed, {});
  return 0;
}
