#include "o2/o2_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>

#include "tpczip/o2_dump.hpp"

namespace tpczip::detail {
namespace {

constexpr std::uint64_t kHdf5Signature = 0x0A1A0A0D46444889;

template <class T>
std::string shortestText(T value) {
  std::array<char, 32> text = {};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <class T>
T settleCondition(const std::string& name, const std::string& key, std::optional<T> stored, std::optional<T> stated,
                  std::optional<std::uint64_t> run) {
  if (!stored && !stated) {
    std::string flag = key;
    std::ranges::replace(flag, '_', '-');
    failFile(name + ": the file does not have it: give it with --" + flag + ", or as expect." + key +
             (run ? ", or for the run " + std::to_string(*run) + " in the table o2.runs" : ""));
  }
  if (stored && stated && *stored != *stated) {
    failFile(name + ": is " + shortestText(*stored) + ", but expect." + key + " is " + shortestText(*stated));
  }
  const T value = stored ? *stored : stated.value_or(T{});
  if (!std::isfinite(static_cast<double>(value))) failFile(name + ": is not a finite number");
  return value;
}

}  // namespace

O2File::O2File(const std::filesystem::path& path, IoOptions options)
    : context(path, std::move(options)), descriptor(Descriptor::openToRead(path)), size(descriptor.size()) {
  if (size == 0) failFile("is empty");
}

void O2File::checkHolds(std::uint64_t needed, const std::string& what) const {
  if (size >= needed) return;
  failFile("is cut short or of another format: it has " + std::to_string(size) + " bytes, but " + what + " needs " +
           std::to_string(needed));
}

void O2File::checkEndsAfter(std::uint64_t bytes) const {
  if (descriptor.holdsOnlyZeros(bytes, size)) return;
  failFile("has " + std::to_string(size - bytes) + " bytes after its one buffer, which would be lost: give each " +
           "buffer a file of its own, or if they are only the rest of O2's message, keep the first " +
           std::to_string(bytes) + " bytes");
}

void O2File::readBytes(std::uint64_t offset, void* bytes, std::uint64_t count) const {
  constexpr std::uint64_t kBlock = std::uint64_t{16} << 20;
  for (std::uint64_t done = 0; done < count; done += kBlock) {
    context.poll();
    descriptor.read(offset + done, static_cast<char*>(bytes) + done, std::min(kBlock, count - done));
  }
}

std::vector<std::uint32_t> O2File::readRowCounts(std::uint64_t offset) const {
  checkHolds(offset + kO2CountBytes, "the table of counts of a flat cluster buffer");
  std::vector<std::uint32_t> counts(kSectorRows);
  descriptor.read(offset, counts.data(), kO2CountBytes);
  return counts;
}

// O2's buffers have no magic number, and either kind may be followed by other bytes. The surest signs come first.
O2Format O2File::guessFormat() const {
  O2CompressedHeader header = {};
  descriptor.readUpTo(0, &header, sizeof header);
  std::uint64_t magic = 0;
  std::memcpy(&magic, &header, sizeof magic);
  if (magic == O2Dump::kMagic) return O2Format::dump;
  if (magic == kHdf5Signature) failFile("is an HDF5 file, not one of O2's buffers");

  const std::uint64_t sizeAsClusters =
      kO2CountBytes + (size < kO2CountBytes ? 0 : sumOfRowCounts(readRowCounts(0)) * sizeof(O2Cluster));
  if (size == sizeAsClusters) return O2Format::clusters;
  if (header.nSliceRows == kSectorRows) return O2Format::compressed;
  if (size > sizeAsClusters) return O2Format::clusters;
  // What is left is an empty compressed frame with fewer rows, or damaged. A cluster buffer cut short must not pass for
  // one, though its first counts may well be 0.
  if (header.totalDataSize == 0) {
    std::vector<char> start(std::min(size, kO2CountBytes));
    descriptor.read(0, start.data(), start.size());
    return std::ranges::count(start, 0) == std::ssize(start) ? O2Format::compressed : O2Format::clusters;
  }
  const bool isPlausible = header.ptrForward == 0 && header.totalDataSize >= sizeof header &&
                           header.totalDataSize <= size && header.nSliceRows <= kSectorRows;
  return isPlausible ? O2Format::compressed : O2Format::clusters;
}

std::uint64_t sumOfRowCounts(const std::vector<std::uint32_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Conditions settleConditions(const Conditions& stored, const Conditions& stated, std::optional<std::uint64_t> run) {
  return {settleCondition("solenoidBz", "solenoid_bz", stored.solenoidBz, stated.solenoidBz, run),
          settleCondition("maxTimeBin", "max_time_bin", stored.maxTimeBin, stated.maxTimeBin, run)};
}

Conditions knownConditions(float solenoidBz, std::int32_t maxTimeBin) {
  Conditions known;
  if (solenoidBz != static_cast<float>(kO2Unknown)) known.solenoidBz = solenoidBz;
  if (maxTimeBin != kO2Unknown) known.maxTimeBin = maxTimeBin;
  return known;
}

}  // namespace tpczip::detail
