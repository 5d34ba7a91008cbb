#include "formats/formats.hpp"

#include "ctf/own_texts.hpp"
#include "formats/buffer_source.hpp"
#include "formats/ctf_source.hpp"
#include "formats/entry_hasher.hpp"
#include "formats/hdf5_sink.hpp"
#include "formats/hdf5_source.hpp"

namespace tpczip {
namespace {

template <class Wanted>
Wanted& sourceAs(FrameSource* source, const std::string& need) {
  if (auto* const wanted = dynamic_cast<Wanted*>(source)) return *wanted;
  throw Error(ErrorKind::badArgument, need);
}

}  // namespace

std::unique_ptr<FrameSource> openSource(const std::filesystem::path& path, const SourceOptions& options,
                                        Formats formats) {
  if (isRootFile(path) || (formats == Formats::ofO2 && path.extension() == ".root")) {
    if (formats != Formats::ofTpczip) return std::make_unique<detail::CtfSource>(path, options);
    detail::failFile(detail::printable(path.string()) + ": is a ROOT file, and not an HDF5 file; see import");
  }
  if (formats == Formats::ofO2) return std::make_unique<detail::BufferSource>(path, options);
  try {
    return std::make_unique<detail::Hdf5Source>(path, options);
  } catch (const Error&) {
    // An HDF5 file that a crash has left full of zeros looks like an empty buffer.
    const bool isNamedHdf5 = path.extension() == ".h5" || path.extension() == ".hdf5";
    if (formats == Formats::ofTpczip || isNamedHdf5 || detail::formatOfO2File(path) == FileFormat::unknown) throw;
  }
  return std::make_unique<detail::BufferSource>(path, options);
}

std::unique_ptr<FrameSink> createSink(const std::filesystem::path& path, FileFormat format, const SinkOptions& options,
                                      FrameSource* origin) {
  if (options.stream && (format != FileFormat::root || options.newCtf))
    throw Error(ErrorKind::badArgument, path.string() + ": only a restored CTF file can be written as a stream");
  switch (format) {
    case FileFormat::clusters:
    case FileFormat::compressed: {
      const FileKind kind = format == FileFormat::clusters ? FileKind::clusters : FileKind::compressed;
      if (auto* const source = dynamic_cast<detail::Source*>(origin))
        return source->createHdf5Sink(path, kind, options);
      return std::make_unique<detail::Hdf5Sink>(path, kind, options);
    }
    case FileFormat::root:
      if (options.newCtf)
        return createNewCtfSink(path, options, sourceAs<detail::Source>(origin, "a CTF file needs an origin"));
      return createCtfSink(path, options, sourceAs<detail::Hdf5Source>(origin, "a CTF file needs its archive"));
    case FileFormat::o2Buffer:
      return createBufferSink(path, options, sourceAs<detail::Source>(origin, "a buffer needs an origin"));
    default:
      throw Error(ErrorKind::badArgument, path.string() + ": this format cannot be written");
  }
}

std::vector<std::unique_ptr<FrameCheck>> createChecks(FrameSource& copy, FrameSource* original,
                                                      const CheckOptions& options) {
  auto& checked = sourceAs<detail::Hdf5Source>(&copy, "only tpczip's own files can be checked");
  std::vector<std::unique_ptr<FrameCheck>> checks;
  // The check against a CTF file includes this one.
  if (original == nullptr || original->info().format != FileFormat::root) {
    if (auto check = createCheckOfRestoration(checked, options)) checks.push_back(std::move(check));
  }
  if (original != nullptr)
    checks.push_back(sourceAs<detail::Source>(original, "an original must be a file").createCheck(checked, options));
  return checks;
}

std::unique_ptr<FrameCheck> createEntryHasher(FrameSource& origin, std::vector<std::uint64_t>& hashes,
                                              unsigned threads) {
  return std::make_unique<detail::EntryHasher>(sourceAs<detail::Source>(&origin, "an origin must be a file"), hashes,
                                               threads);
}

FrameOutline FrameSource::outlineOf(const std::string& /*frame*/) { detail::failFile(detail::kNotFromCtfFile); }

Array FrameSource::column(const std::string& /*frame*/, const std::string& /*path*/) {
  throw Error(ErrorKind::badArgument, "only a cluster file gives single columns");
}

void FrameSink::copyFromPart(FrameSource& /*part*/, const std::string& /*name*/) {
  throw Error(ErrorKind::badArgument, "only an HDF5 output has parts");
}

namespace detail {

Source::Source(const std::filesystem::path& path, SourceOptions options)
    : path_(path.string()), options_(std::move(options)) {}

std::unique_ptr<FrameSink> Source::createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                                  const SinkOptions& options) {
  return std::make_unique<Hdf5Sink>(output, kind, options);
}

std::set<std::string> Source::otherDetectors() { return ctf::OtherDetectors(ctfFile()).names(); }

std::optional<std::vector<Window>> Source::windowsOfSkim() {
  const ctf::CtfFile* const file = ctfFile();
  return file != nullptr ? within(path_, [&] { return ctf::readWindows(file->root()); }) : std::nullopt;
}

void Source::warnOfIdleDictionary(const std::string& format) const {
  if (!options_.dictionaries.empty()) warnThrough(options_.io, path_ + ": o2.dictionary: has no effect on " + format);
}

void checkModesOfO2(const FrameHeader& header, std::uint32_t modesOfO2, std::uint32_t decisive) {
  if (((header.nCompressionModes ^ modesOfO2) & decisive) == 0 || header.nStoredClusters() == 0) return;
  const std::string modes = std::to_string(header.nCompressionModes);
  failFile("nCompressionModes: is " + modes + ", but O2 decodes by its own setting, taken to be " +
           std::to_string(modesOfO2) + "; set O2's compression modes to " + modes + ", and say so with --o2-modes " +
           modes);
}

void failAgainst(const Source& copy, const std::string& frame, const Source& original, const std::string& cause) {
  failFile(copy.path() + (frame.empty() ? "" : ": frame " + frame) + ": against " + original.path() + ": " + cause);
}

void failOtherContents(const std::filesystem::path& output) {
  throw Error(ErrorKind::io, output.string() + ": exists with other contents; --overwrite would replace it");
}

}  // namespace detail
}  // namespace tpczip
